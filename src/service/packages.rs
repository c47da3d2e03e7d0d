//! Packages that are submitted one at a time.

use std::collections::BTreeMap;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::datasets::{checked_min_impressions, no_such_dataset};
use super::page::{self, Page};
use super::{Error, Result, Service};
use crate::bounded;
use crate::corpus::{self, Counts, DEFAULT_MIN_IMPRESSIONS, Variant};
use crate::import::{OutcomeFields, OutcomeForm};
use crate::invalid::{self, Invalid, excerpt};
use crate::limits;
use crate::store::datasets::{DatasetSettings, NewDataset};
use crate::store::idempotency::Idempotency;
use crate::store::packages::{Destination, PackageRow};
use crate::validity::screen::Evidence;

/// A text, alone or with its counts.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum VariantInput {
    #[schema(value_type = bounded::Text)]
    Text(String),
    Counted(CountedText),
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CountedText {
    #[schema(value_type = bounded::Text)]
    pub text: String,
    #[schema(value_type = Option<bounded::Count>)]
    pub impressions: Option<u64>,
    /// It goes with `impressions`, and is no larger.
    #[schema(value_type = Option<bounded::Count>)]
    pub clicks: Option<u64>,
}

/// Its text is trimmed, and counts that were not sent are zero.
#[derive(Clone, Debug)]
pub(super) struct CheckedVariant {
    pub text: String,
    pub counts: Counts,
}

impl From<CheckedVariant> for Variant {
    fn from(CheckedVariant { text, counts }: CheckedVariant) -> Self {
        Self { text, outcome: counts.into(), ..Self::default() }
    }
}

/// Written by hand because serde's own untagged enums do not say what was wrong.
impl<'de> Deserialize<'de> for VariantInput {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = VariantInput;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a text, or an object with text, impressions and clicks")
            }

            fn visit_str<E>(self, text: &str) -> std::result::Result<Self::Value, E> {
                Ok(VariantInput::Text(text.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(
                self,
                map: A,
            ) -> std::result::Result<Self::Value, A::Error> {
                CountedText::deserialize(MapAccessDeserializer::new(map)).map(VariantInput::Counted)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

impl VariantInput {
    /// As it was sent.
    pub fn text(&self) -> &str {
        let (Self::Text(text) | Self::Counted(CountedText { text, .. })) = self;
        text
    }

    fn checked(&self) -> std::result::Result<CheckedVariant, Invalid> {
        let text = invalid::text("text", self.text(), limits::TEXT_CHARS)?.to_owned();
        let counts = match *self {
            Self::Text(_) | Self::Counted(CountedText { impressions: None, clicks: None, .. }) => {
                Counts::default()
            }
            Self::Counted(CountedText {
                impressions: Some(impressions),
                clicks: Some(clicks),
                ..
            }) => Counts { impressions, clicks }.checked()?,
            Self::Counted(_) => {
                return Err(Invalid::new(
                    "clicks",
                    "and impressions go together; send both or neither",
                ));
            }
        };
        Ok(CheckedVariant { text, counts })
    }
}

pub(super) fn checked_variants(
    inputs: &[VariantInput],
    fewest: usize,
) -> std::result::Result<Vec<CheckedVariant>, Invalid> {
    if !(fewest..=limits::VARIANTS).contains(&inputs.len()) {
        let message =
            format!("must hold {fewest} to {} texts, but holds {}", limits::VARIANTS, inputs.len());
        return Err(Invalid::new("variants", message));
    }
    let check = |(index, input): (usize, &VariantInput)| {
        input.checked().map_err(|e| e.within(&format!("variants[{index}]")))
    };
    inputs.iter().enumerate().map(check).collect()
}

/// Equal texts are one variant, and their counts are summed.
pub(super) fn distinct(variants: Vec<CheckedVariant>) -> Vec<CheckedVariant> {
    let mut distinct: Vec<CheckedVariant> = Vec::new();
    for variant in variants {
        match distinct.iter_mut().find(|other| other.text == variant.text) {
            Some(same) => same.counts += variant.counts,
            None => distinct.push(variant),
        }
    }
    distinct
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": ["Sow now", "3 seeds to sow now"]})))]
pub struct PackageRequest {
    /// Without it, the package starts a new dataset.
    pub dataset_id: Option<Uuid>,
    /// Your own name for the test, unique in its dataset.
    #[schema(value_type = Option<bounded::TestId>)]
    pub test_id: Option<String>,
    /// For a new dataset; defaults to 3,000.
    #[schema(value_type = Option<bounded::Count>)]
    pub min_impressions: Option<u64>,
    #[schema(min_items = 2, max_items = 100)]
    pub variants: Vec<VariantInput>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"variants": [
    {"text": "Sow now", "impressions": 5000, "clicks": 140},
    {"text": "3 seeds to sow now", "impressions": 5000, "clicks": 205}
]})))]
pub struct OutcomesRequest {
    /// Each replaces the counts of the variant with that text.
    #[schema(min_items = 1, max_items = 100)]
    pub variants: Vec<VariantInput>,
}

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct PackageQuery {
    pub dataset_id: Option<Uuid>,
    pub cursor: Option<Uuid>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Package {
    pub id: Uuid,
    pub dataset_id: Uuid,
    pub test_id: String,
    pub variants: Vec<PackageVariant>,
    /// Null unless the package is eligible.
    pub evidence: Option<Evidence>,
    pub faulty_window: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct PackageVariant {
    pub text: String,
    #[serde(flatten)]
    pub outcome: OutcomeFields,
    pub columns: BTreeMap<String, f64>,
}

impl From<PackageRow> for Package {
    fn from(PackageRow { id, dataset_id, min_impressions, body }: PackageRow) -> Self {
        let evidence = body.eligible(min_impressions as u64).map(|p| Evidence::of(&p.outcomes()));
        let variant = |Variant { text, outcome, columns, .. }| PackageVariant {
            text,
            outcome: outcome.into(),
            columns,
        };
        let corpus::Package { key, variants, faulty_window, .. } = body.0;
        let variants = variants.into_iter().map(variant).collect();
        Self { id, dataset_id, test_id: key, variants, evidence, faulty_window }
    }
}

impl Service {
    pub async fn create_package(
        &self,
        request: PackageRequest,
        idempotency: Option<&Idempotency>,
    ) -> Result<Package> {
        let id = Uuid::now_v7();
        let variants = distinct(checked_variants(&request.variants, 2)?);
        if variants.len() < 2 {
            return Err(Invalid::new("variants", "must hold two different texts").into());
        }
        let key = request.test_id.unwrap_or_else(|| id.to_string());
        let key = invalid::text("test_id", &key, limits::TEST_ID_CHARS)?.to_owned();
        let destination = match (request.dataset_id, request.min_impressions) {
            (Some(_), Some(_)) => {
                return Err(Invalid::new("min_impressions", "is only for a new dataset").into());
            }
            (Some(dataset_id), None) => {
                self.check_takes_counts(dataset_id).await?;
                Destination::Existing(dataset_id)
            }
            (None, least) => {
                let least = checked_min_impressions(least)?.unwrap_or(DEFAULT_MIN_IMPRESSIONS);
                Destination::New(Box::new(NewDataset {
                    id: Uuid::now_v7(),
                    name: "Submitted packages".to_owned(),
                    settings: DatasetSettings {
                        min_impressions: least,
                        ..DatasetSettings::default()
                    },
                }))
            }
        };
        let variants = variants.into_iter().map(Variant::from).collect();
        let package = corpus::Package { key, variants, ..Default::default() };
        let create = async {
            let stored = self.store.insert_package(id, &destination, package, idempotency).await?;
            Ok(stored.then_some(id).ok_or_else(no_such_dataset)?)
        };
        self.package(self.create_once(idempotency, create).await?.id()).await
    }

    /// Refuses a dataset whose outcome is a rate or a plain number.
    pub(super) async fn check_takes_counts(&self, dataset_id: Uuid) -> Result<()> {
        let dataset = self.store.dataset(dataset_id).await?.ok_or_else(no_such_dataset)?;
        match dataset.report.form() {
            OutcomeForm::Counts => Ok(()),
            OutcomeForm::Rate | OutcomeForm::Amount => Err(not_counts("dataset_id").into()),
        }
    }

    pub async fn package(&self, id: Uuid) -> Result<Package> {
        self.store.package(id).await?.map(Package::from).ok_or(Error::NotFound("package"))
    }

    pub async fn packages(&self, query: PackageQuery) -> Result<Page<Package>> {
        let window = page::window(query.cursor, query.limit)?;
        let rows = self.store.packages(query.dataset_id, window).await?;
        Ok(Page::of(rows, window.limit, |row| row.id).map(Package::from))
    }

    pub async fn set_outcomes(&self, id: Uuid, request: OutcomesRequest) -> Result<Package> {
        let results = distinct(checked_variants(&request.variants, 1)?);
        let apply = |mut package: corpus::Package| -> Result<_> {
            if package.variants.iter().any(|variant| variant.outcome.counts().is_none()) {
                return Err(not_counts("variants").into());
            }
            for result in results {
                let refuse = |problem| {
                    Invalid::new("variants", format!("{} {problem}", excerpt(&result.text)))
                };
                let variant =
                    package.variants.iter_mut().find(|variant| variant.text == result.text);
                let variant =
                    variant.ok_or_else(|| refuse("is not one of this package's texts"))?;
                if result.counts.impressions == 0 {
                    return Err(refuse("comes without impressions; leave it out").into());
                }
                // The split by image belonged to the old counts.
                (variant.outcome, variant.arms) = (result.counts.into(), Vec::new());
            }
            Ok(Some(package))
        };
        self.store.rewrite_package(id, apply).await?;
        self.package(id).await
    }

    pub async fn delete_package(&self, id: Uuid) -> Result<()> {
        let found = self.store.rewrite_package(id, |_| Ok::<_, Error>(None)).await?;
        found.then_some(()).ok_or(Error::NotFound("package"))
    }
}

fn not_counts(field: &str) -> Invalid {
    let message = "the dataset's outcome is a rate or a plain number, so it takes no impressions \
                   and clicks; add a file to it instead";
    Invalid::new(field, message)
}
