//! Versioned persona panels.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::page::{Page, Paging};
use super::{Error, Result, Service};
use crate::invalid::{Invalid, excerpt};
use crate::predict::panel::{self, BUILT_IN, Panel, Persona};
use crate::store::idempotency::Idempotency;
use crate::store::panels::PanelRow;

#[derive(Debug, Deserialize, ToSchema)]
#[schema(examples(json!({"name": "gardeners", "personas": [{
    "id": "beginner", "age_group": "30-49", "gender": "female", "platform": "Email",
    "news_engagement": "incidental", "description": "Has a first allotment, and little time."
}]})))]
pub struct PanelRequest {
    /// A name in use gets its next version. Defaults to `custom`.
    #[schema(pattern = "^[A-Za-z0-9_-]{1,64}$")]
    pub name: Option<String>,
    #[schema(min_items = 1, max_items = 100)]
    pub personas: Vec<Persona>,
    /// Fields whose names start with an underscore are notes, and are ignored.
    #[serde(flatten)]
    pub notes: BTreeMap<String, Value>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StoredPanel {
    /// `name@version`, which a predictor's `panel` takes.
    pub id: String,
    #[serde(flatten)]
    pub panel: Panel,
}

impl From<Panel> for StoredPanel {
    fn from(panel: Panel) -> Self {
        Self { id: format!("{}@{}", panel.name, panel.version), panel }
    }
}

impl From<PanelRow> for StoredPanel {
    fn from(row: PanelRow) -> Self {
        Panel::from(row).into()
    }
}

impl Service {
    pub async fn create_panel(
        &self,
        request: PanelRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<StoredPanel> {
        if let Some(field) = request.notes.keys().find(|field| !field.starts_with('_')) {
            let message = format!(
                "unknown field {}; a panel has name and personas, and notes start with _",
                excerpt(field)
            );
            return Err(Invalid::new("body", message).into());
        }
        let name = request.name.as_deref().unwrap_or("custom");
        panel::check_name(name)?;
        panel::check_personas(&request.personas)?;
        let id = Uuid::now_v7();
        let create = async {
            Ok(self
                .store
                .insert_panel(id, name, &request.personas, idempotency)
                .await
                .map(|()| id)?)
        };
        let id = self.create_once(idempotency, create).await?.id();
        self.store.panel(id).await?.map(StoredPanel::from).ok_or(Error::NotFound("panel"))
    }

    /// Takes `name@version`, or a name for its latest version.
    pub async fn panel(&self, reference: &str) -> Result<StoredPanel> {
        let missing = || Error::NotFound("panel");
        let (name, version) = match reference.split_once('@') {
            Some((name, version)) => (name, Some(version.parse().map_err(|_| missing())?)),
            None => (reference, None),
        };
        if name == BUILT_IN {
            let panel = Panel::built_in();
            return version
                .is_none_or(|v| v == panel.version)
                .then(|| panel.into())
                .ok_or_else(missing);
        }
        panel::check_name(name).map_err(|_| missing())?;
        self.store.panel_named(name, version).await?.map(StoredPanel::from).ok_or_else(missing)
    }

    /// The built-in panel is the oldest, so it ends the list.
    pub async fn panels(&self, paging: Paging) -> Result<Page<StoredPanel>> {
        let window = paging.window()?;
        let rows = self.store.panels(window).await?.into_iter().map(|row| (row.id, row.into()));
        let rows =
            rows.chain([(Uuid::nil(), Panel::built_in().into())]).take(window.limit as usize);
        Ok(Page::of(rows.collect(), window.limit, |row| row.0).map(|row| row.1))
    }
}
