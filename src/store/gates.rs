//! Rate limits and cool-downs that all processes share. Times travel as durations from the
//! database's clock, so the machines' clocks need not agree.

use std::time::Duration;

use super::{Result, Store, announce_change};

fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

impl Store {
    /// Books the provider's next free stretch of this length, and returns the wait until it starts.
    pub async fn book_calls(&self, provider: &str, length: Duration) -> Result<Duration> {
        let sql = sqlx::query_scalar!(
            r#"insert into provider_gates as gate (provider, next_call_at)
               values ($1, clock_timestamp() + make_interval(secs => $2))
               on conflict (provider) do update
               set next_call_at = make_interval(secs => $2)
                   + greatest(gate.next_call_at, gate.cool_until, clock_timestamp())
               returning extract(epoch from next_call_at - clock_timestamp())::float8 - $2
                   as "wait!""#,
            provider,
            length.as_secs_f64()
        );
        Ok(duration(sql.fetch_one(&self.pool).await?))
    }

    pub async fn start_cool_down(&self, provider: &str, wait: Duration) -> Result<()> {
        sqlx::query!(
            "insert into provider_gates as gate (provider, cool_until)
             values ($1, now() + make_interval(secs => $2))
             on conflict (provider) do update
             set cool_until = greatest(gate.cool_until, excluded.cool_until)",
            provider,
            wait.as_secs_f64()
        )
        .execute(&self.pool)
        .await?;
        announce_change(&self.pool).await
    }

    /// Each provider that is cooling down, with the time left.
    pub async fn cool_downs(&self) -> Result<Vec<(String, Duration)>> {
        let sql = sqlx::query!(
            r#"select provider, extract(epoch from cool_until - now())::float8 as "left!"
               from provider_gates where cool_until > now()"#
        );
        let rows = sql.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(|row| (row.provider, duration(row.left))).collect())
    }
}
