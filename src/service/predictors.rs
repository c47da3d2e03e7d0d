//! From a requested predictor to one with every default filled in.

use uuid::Uuid;

use super::{Error, Result, Service};
use crate::invalid::{self, Invalid, excerpt};
use crate::jobs::plan::Chosen;
use crate::limits;
use crate::predict::{
    FrozenRanker, Method, ModelSetup, Predictor, PredictorSpec, RankerSpec, panel,
};

impl Service {
    pub(super) async fn resolve(&self, spec: &PredictorSpec) -> Result<Chosen> {
        let model = |id: &str| self.resources.providers.model(id);
        let mut ranker = None;
        let method = match spec {
            PredictorSpec::Ranker(spec) => {
                let id = self.ranker_id(spec).await?;
                let found = self.resources.ranker(id, spec.encoder.unwrap_or_default());
                let ranker = ranker.insert(found.await?);
                if spec.encoder.is_some_and(|encoder| encoder != ranker.encoder()) {
                    let message = format!(
                        "that ranker was trained on {}; leave this out, or train another",
                        ranker.encoder()
                    );
                    return Err(Invalid::new("encoder", message).into());
                }
                Method::Ranker(match id {
                    Some(id) => {
                        let (name, ranker_version) = self.store.ranker_name(id).await?.unzip();
                        FrozenRanker { ranker_version, ..FrozenRanker::own(ranker, Some(id), name) }
                    }
                    None => FrozenRanker::built_in(ranker),
                })
            }
            PredictorSpec::Panel(spec) => {
                let panel = match self.panel(spec.panel.as_deref().unwrap_or(panel::BUILT_IN)).await
                {
                    Err(Error::NotFound(_)) => Err(Invalid::new(
                        "panel",
                        "there is no such panel; GET /v1/panels lists them",
                    ))?,
                    found => found?.panel,
                };
                Method::Panel(ModelSetup::panel(spec, model(&spec.model)?, panel)?)
            }
            PredictorSpec::Baseline(spec) => {
                Method::Baseline(ModelSetup::baseline(spec, model(&spec.model)?)?)
            }
            PredictorSpec::Listwise(spec) => {
                Method::Listwise(ModelSetup::listwise(spec, model(&spec.model)?)?)
            }
            PredictorSpec::Column(spec) => Method::Column {
                column: spec.column.clone(),
                reversed: spec.reversed.unwrap_or(false),
            },
            PredictorSpec::Length(_) => Method::Length,
        };
        let kind = method.kind().to_string();
        let name = invalid::text("name", spec.name().unwrap_or(&kind), limits::NAME_CHARS)?;
        Ok((Predictor { name: name.to_owned(), method }, ranker))
    }

    /// None for the built-in ranker.
    async fn ranker_id(&self, spec: &RankerSpec) -> Result<Option<Uuid>> {
        let Some(name) = &spec.ranker else { return Ok(spec.ranker_id) };
        if spec.ranker_id.is_some() {
            return Err(Invalid::new(
                "ranker",
                "cannot be sent beside a ranker's id; send only one",
            )
            .into());
        }
        let name = invalid::text("ranker", name, limits::NAME_CHARS + 12)?;
        // A name may hold an @ of its own, so it is tried whole first.
        let mut found = self.store.trained_ranker_named(name, None).await?;
        if let (None, Some((name, version))) = (found, name.rsplit_once('@'))
            && let Ok(version) = version.parse()
        {
            found = self.store.trained_ranker_named(name, Some(version)).await?;
        }
        let message =
            || format!("there is no trained ranker {}; GET /v1/rankers lists them", excerpt(name));
        Ok(Some(found.ok_or_else(|| Invalid::new("ranker", message()))?))
    }

    pub(super) async fn resolve_all(&self, specs: &[PredictorSpec]) -> Result<Vec<Chosen>> {
        if !(1..=limits::PREDICTORS).contains(&specs.len()) {
            let message = format!("must hold 1 to {} predictors", limits::PREDICTORS);
            return Err(Invalid::new("predictors", message).into());
        }
        let mut all: Vec<Chosen> = Vec::new();
        for (index, spec) in specs.iter().enumerate() {
            let field = format!("predictors[{index}]");
            let chosen = self.resolve(spec).await.map_err(|error| error.within(&field))?;
            if all.iter().any(|other| other.0.name == chosen.0.name) {
                let message = format!("{:?} is taken; give each predictor its own", chosen.0.name);
                return Err(Invalid::new("name", message).within(&field).into());
            }
            all.push(chosen);
        }
        Ok(all)
    }
}
