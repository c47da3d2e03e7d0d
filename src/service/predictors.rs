//! From a requested predictor to one with every default filled in.

use super::{Error, Result, Service};
use crate::invalid::{self, Invalid};
use crate::jobs::plan::Chosen;
use crate::limits;
use crate::predict::{FrozenRanker, Method, ModelSetup, Predictor, PredictorSpec, panel};

impl Service {
    pub(super) async fn resolve(&self, spec: &PredictorSpec) -> Result<Chosen> {
        let model = |id: &str| self.resources.providers.model(id);
        let mut ranker = None;
        let method = match spec {
            PredictorSpec::Ranker(spec) => {
                let ranker = ranker.insert(self.resources.ranker(spec.ranker_id).await?);
                Method::Ranker(match spec.ranker_id {
                    Some(id) => {
                        FrozenRanker::own(ranker, Some(id), self.store.ranker_name(id).await?)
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
            PredictorSpec::Column(spec) => Method::Column { column: spec.column.clone() },
            PredictorSpec::Length(_) => Method::Length,
        };
        let name = invalid::text("name", spec.name().unwrap_or(method.kind()), limits::NAME_CHARS)?;
        Ok((Predictor { name: name.to_owned(), method }, ranker))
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
