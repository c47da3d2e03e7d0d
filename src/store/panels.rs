use sqlx::types::Json;
use uuid::Uuid;

use super::idempotency::Idempotency;
use super::{Result, Store, Window, to_json};
use crate::predict::panel::{Panel, Persona};

pub struct PanelRow {
    pub id: Uuid,
    name: String,
    version: i32,
    personas: Json<Vec<Persona>>,
}

impl From<PanelRow> for Panel {
    fn from(row: PanelRow) -> Self {
        Self { name: row.name, version: row.version, personas: row.personas.0 }
    }
}

impl Store {
    /// Adds the next version of the panel with this name.
    pub async fn insert_panel(
        &self,
        id: Uuid,
        name: &str,
        personas: &[Persona],
        idempotency: Option<&Idempotency>,
    ) -> Result<()> {
        let mut tx = self.begin_creating(id, idempotency).await?;
        // Two requests must not choose the same version.
        sqlx::query!("lock table panels in exclusive mode").execute(&mut *tx).await?;
        sqlx::query!(
            "insert into panels (id, name, version, personas)
             select $1, $2, coalesce(max(version), 0) + 1, $3::text::json
             from panels where name = $2",
            id,
            name,
            to_json(&personas)?
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// Without a version, the latest.
    pub async fn panel_named(&self, name: &str, version: Option<i32>) -> Result<Option<PanelRow>> {
        let sql = sqlx::query_as!(
            PanelRow,
            r#"select id, name, version, personas as "personas: _" from panels
               where name = $1 and version = coalesce($2, version) order by version desc limit 1"#,
            name,
            version
        );
        Ok(sql.fetch_optional(&self.pool).await?)
    }

    pub async fn panel(&self, id: Uuid) -> Result<Option<PanelRow>> {
        Ok(self.panels_between(id, id, 1).await?.pop())
    }

    pub async fn panels(&self, window: Window) -> Result<Vec<PanelRow>> {
        self.panels_between(Uuid::nil(), window.newest(), window.limit).await
    }

    async fn panels_between(
        &self,
        oldest: Uuid,
        newest: Uuid,
        limit: i64,
    ) -> Result<Vec<PanelRow>> {
        let sql = sqlx::query_as!(
            PanelRow,
            r#"select id, name, version, personas as "personas: _" from panels
               where id between $1 and $2 order by id desc limit $3"#,
            oldest,
            newest,
            limit
        );
        Ok(sql.fetch_all(&self.pool).await?)
    }
}
