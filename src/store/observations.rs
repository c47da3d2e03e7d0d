use futures_util::{Stream, TryStreamExt};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Result, Store, StoreError};
use crate::providers::{Flaw, Model, Nanos};

/// One answer about one variant. A listwise reply gives one for each variant, and its tokens and
/// cost stand on the first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Observation {
    /// The package's place in the job's order.
    pub package: i32,
    /// An index into the job's predictors.
    pub predictor: i16,
    pub variant: i16,
    /// An index into the panel; 0 for other predictors.
    pub persona: i16,
    pub draw: i16,
    pub attempt: i16,
    pub score: Option<f64>,
    pub flaw: Option<Flaw>,
    pub model: Option<String>,
    /// The version that the reply named.
    pub model_version: Option<String>,
    /// Null if none was sent.
    pub seed: Option<i32>,
    /// Null if none was sent.
    pub temperature: Option<f64>,
    /// The model's own words; or, if it had none, `raw_reply`.
    pub reply: Option<String>,
    /// For an unusable reply: its body, up to 8,000 bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw_reply: Option<String>,
    pub input_tokens: i32,
    pub output_tokens: i32,
    /// In billionths of a dollar.
    #[schema(value_type = i64)]
    pub cost_nanos: Nanos,
    pub latency_ms: i32,
    /// Taken from another job, at no cost.
    pub reused: bool,
}

/// Where an observation stands in its job's order.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub package: i32,
    pub predictor: i16,
    pub variant: i16,
    pub persona: i16,
    pub draw: i16,
    pub attempt: i16,
}

impl Place {
    pub const BEFORE_ALL: Self =
        Self { package: -1, predictor: 0, variant: 0, persona: 0, draw: 0, attempt: 0 };

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let (package, rest) = text.split_once('.')?;
        let rest: Vec<i16> =
            rest.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let [predictor, variant, persona, draw, attempt] = rest.try_into().ok()?;
        Some(Self { package: package.parse().ok()?, predictor, variant, persona, draw, attempt })
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { package, predictor, variant, persona, draw, attempt } = self;
        write!(f, "{package}.{predictor}.{variant}.{persona}.{draw}.{attempt}")
    }
}

impl Observation {
    pub fn place(&self) -> Place {
        let Self { package, predictor, variant, persona, draw, attempt, .. } = *self;
        Place { package, predictor, variant, persona, draw, attempt }
    }
}

/// Which of a job's observations to read.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    pub after: Place,
    pub last_package: i32,
    /// Only those with a flaw, or only those without.
    pub failed: Option<bool>,
    pub limit: i64,
}

impl Selection {
    pub const ALL: Self =
        Self { after: Place::BEFORE_ALL, last_package: i32::MAX, failed: None, limit: i64::MAX };
}

/// An observation on its way to the store.
pub struct Recorded {
    pub observation: Observation,
    /// The subject and the request key under which later jobs may find it.
    pub reusable_as: Option<(i64, Uuid)>,
}

/// A usable answer that another job paid for.
pub struct Reusable {
    pub request_key: Uuid,
    pub package: i32,
    pub seed: Option<i32>,
    pub reply: String,
    pub model_version: Option<String>,
}

/// A variant without enough answers, and the last unusable reply about it.
pub struct ShortVariant {
    pub variant: i16,
    pub flaw: Flaw,
    pub reply: String,
}

impl Store {
    /// In the job's order.
    pub fn observations(
        &self,
        job_id: Uuid,
        selection: Selection,
    ) -> impl Stream<Item = Result<Observation>> {
        let Selection { after, last_package, failed, limit } = selection;
        let Place { package, predictor, variant, persona, draw, attempt } = after;
        sqlx::query_as!(
            Observation,
            r#"select package, predictor, variant, persona, draw, attempt, score,
                      flaw as "flaw: _", model, model_version, seed, temperature, reply, raw_reply,
                      input_tokens, output_tokens, cost_nanos, latency_ms, reused
               from observations
               where job_id = $1 and package >= $2 and package <= $8
                 and (package, predictor, variant, persona, draw, attempt) > ($2, $3, $4, $5, $6, $7)
                 and ($10::bool is null or (flaw is not null) = $10)
               order by package, predictor, variant, persona, draw, attempt limit $9"#,
            job_id,
            package,
            predictor,
            variant,
            persona,
            draw,
            attempt,
            last_package,
            limit,
            failed
        )
        .fetch(&self.pool)
        .map_err(StoreError::from)
    }

    /// Whether each variant of some package has 80% of its draws from this predictor.
    pub async fn has_scored_package(&self, job_id: Uuid, predictor: i16) -> Result<bool> {
        let sql = sqlx::query_scalar!(
            "select package from (
                 select package, 5 * count(score) >= 4 * count(*) filter (where attempt = 0) as enough
                 from observations where job_id = $1 and predictor = $2
                 group by package, variant) as variants
             group by package having bool_and(enough) order by package limit 1",
            job_id,
            predictor
        );
        Ok(sql.fetch_optional(&self.pool).await?.is_some())
    }

    pub async fn short_variants(
        &self,
        job_id: Uuid,
        package: i32,
        predictor: i16,
    ) -> Result<Vec<ShortVariant>> {
        let sql = sqlx::query_as!(
            ShortVariant,
            r#"select variant,
                      (array_agg(flaw order by flaw is null, draw desc, persona, attempt desc))[1]
                          as "flaw!: _",
                      (array_agg(coalesce(reply, '')
                                 order by flaw is null, draw desc, persona, attempt desc))[1]
                          as "reply!"
               from observations where job_id = $1 and package = $2 and predictor = $3
               group by variant
               having 5 * count(score) < 4 * count(*) filter (where attempt = 0) order by variant"#,
            job_id,
            package,
            predictor
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }

    /// The settings with which release 0.1 asked a model of this name.
    pub async fn capped_answer_settings(&self, name: &str) -> Result<Vec<Model>> {
        let sql = sqlx::query_scalar!(
            r#"select model as "model: Json<Model>" from capped_answer_settings where name = $1"#,
            name
        );
        Ok(sql.fetch_all(&self.pool).await?.into_iter().map(|model| model.0).collect())
    }

    /// Answers about these subjects from jobs other than this one, oldest first.
    pub async fn reusable(&self, subjects: &[i64], job_id: Uuid) -> Result<Vec<Reusable>> {
        let sql = sqlx::query_as!(
            Reusable,
            r#"select request_key as "request_key!", package, seed, reply as "reply!",
                      model_version
               from observations where subject = any($1) and job_id <> $2
               order by job_id, package"#,
            subjects,
            job_id
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }
}

pub(super) async fn insert(
    connection: &mut PgConnection,
    job_id: Uuid,
    rows: &[Recorded],
) -> Result<()> {
    fn column<'a, T>(rows: &'a [Recorded], of: impl Fn(&'a Observation) -> T) -> Vec<T> {
        rows.iter().map(|row| of(&row.observation)).collect()
    }
    if rows.is_empty() {
        return Ok(());
    }
    let (subjects, keys): (Vec<_>, Vec<_>) = rows.iter().map(|row| row.reusable_as.unzip()).unzip();
    sqlx::query!(
        "insert into observations
         select $1, * from unnest(
             $2::int4[], $3::int2[], $4::int2[], $5::int2[], $6::int2[], $7::int2[], $8::float8[],
             $9::text[], $10::text[], $11::text[], $12::int4[], $13::float8[], $14::text[],
             $15::int4[], $16::int4[], $17::int8[], $18::int4[], $19::bool[], $20::int8[],
             $21::uuid[], $22::text[])",
        job_id,
        &column(rows, |o| o.package),
        &column(rows, |o| o.predictor),
        &column(rows, |o| o.variant),
        &column(rows, |o| o.persona),
        &column(rows, |o| o.draw),
        &column(rows, |o| o.attempt),
        column(rows, |o| o.score) as _,
        column(rows, |o| o.flaw.map(|flaw| flaw.to_string())) as _,
        column(rows, |o| o.model.as_deref()) as _,
        column(rows, |o| o.model_version.as_deref()) as _,
        column(rows, |o| o.seed) as _,
        column(rows, |o| o.temperature) as _,
        column(rows, |o| o.reply.as_deref()) as _,
        &column(rows, |o| o.input_tokens),
        &column(rows, |o| o.output_tokens),
        &column(rows, |o| o.cost_nanos),
        &column(rows, |o| o.latency_ms),
        &column(rows, |o| o.reused),
        subjects as _,
        keys as _,
        column(rows, |o| o.raw_reply.as_deref()) as _
    )
    .execute(connection)
    .await?;
    Ok(())
}
