//! How a predictor asks a model: its settings, and the draws that they lead to.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::panel::Panel;
use super::spec::{Framing, ModelSpec, Wording};
use super::{answer, prompt, seeds};
use crate::invalid::{self, Invalid, in_range};
use crate::limits;
use crate::providers::{Flaw, Model, Nanos, Usage};

/// A draw is asked this often at most before it counts as failed.
pub const ATTEMPTS: i16 = 3;
/// Covers a chat template, and the schema and instructions that a vendor adds.
const FRAMING_TOKENS: u32 = 400;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ModelSetup {
    pub model: Model,
    pub draws: usize,
    pub temperature: f64,
    /// As the request gave it.
    pub seed: i32,
    /// Draw d is sent this plus d. If it is absent, it is `seed`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seed: Option<i32>,
    /// The framing, the wording, `listwise` or `custom`.
    pub prompt: String,
    pub template: String,
    pub audience: String,
    pub panel: Option<Panel>,
    /// Each call shows a whole package.
    pub listwise: bool,
}

/// One prompt, shared by the draws that send it.
pub struct Prompt {
    pub text: String,
    /// The variants that a reply scores.
    pub variants: Range<usize>,
}

/// One planned call.
#[derive(Clone)]
pub struct Draw {
    pub prompt: Arc<Prompt>,
    pub persona: i16,
    pub draw: i16,
    /// How many draws this persona gives here, which is the step between a draw's seeds.
    pub of: i16,
}

impl ModelSetup {
    pub fn panel(spec: &ModelSpec, model: Model, panel: Panel) -> Result<Self, Invalid> {
        only_for("baseline", "wording", spec.wording.is_some())?;
        let prompt = match spec.framing {
            None | Some(Framing::FirstPerson) => ("first_person", prompt::FIRST_PERSON),
            Some(Framing::ThirdPerson) => ("third_person", prompt::THIRD_PERSON),
        };
        Self { panel: Some(panel), ..Self::new(spec, model, 3, prompt)? }.checked()
    }

    pub fn baseline(spec: &ModelSpec, model: Model) -> Result<Self, Invalid> {
        without_panel(spec)?;
        let prompt = match spec.wording {
            None | Some(Wording::Reader) => ("reader", prompt::READER),
            Some(Wording::Audience) => ("audience", prompt::APPEAL),
        };
        Self::new(spec, model, 30, prompt)?.checked()
    }

    pub fn listwise(spec: &ModelSpec, model: Model) -> Result<Self, Invalid> {
        without_panel(spec)?;
        only_for("baseline", "wording", spec.wording.is_some())?;
        Self { listwise: true, ..Self::new(spec, model, 6, ("listwise", prompt::LISTWISE))? }
            .checked()
    }

    fn new(
        spec: &ModelSpec,
        model: Model,
        draws: usize,
        built_in: (&str, &str),
    ) -> Result<Self, Invalid> {
        let (prompt, template) = match &spec.template {
            None => built_in,
            Some(_) if spec.framing.is_some() || spec.wording.is_some() => {
                return Err(Invalid::new(
                    "template",
                    "replaces framing and wording; send only one",
                ));
            }
            Some(own) => ("custom", invalid::text("template", own, limits::TEMPLATE_CHARS)?),
        };
        let audience = spec.audience.as_deref().unwrap_or(prompt::AUDIENCE);
        let seed = spec.seed.unwrap_or(seeds::DEFAULT.into());
        let seed = in_range("seed", seed, 0..=seeds::LARGEST)? as i32;
        let most = if model.temperature { model.max_temperature } else { 2.0 };
        Ok(Self {
            model,
            draws: in_range("draws", spec.draws.unwrap_or(draws), 1..=limits::DRAWS)?,
            temperature: in_range("temperature", spec.temperature.unwrap_or(0.8), 0.0..=most)?,
            seed,
            first_seed: Some(seeds::first(seed)).filter(|&first| first != seed),
            prompt: prompt.to_owned(),
            template: template.to_owned(),
            audience: invalid::text("audience", audience, limits::TEXT_CHARS)?.to_owned(),
            panel: None,
            listwise: false,
        })
    }

    /// Tries the template now, so that a mistake in it costs nothing.
    fn checked(self) -> Result<Self, Invalid> {
        let refuse = |message: &str| Err(Invalid::new("template", message));
        let (texts, answer) = if self.listwise {
            ("headlines", "click_intents")
        } else {
            ("headline", "click_intent")
        };
        let names: Vec<_> = self.placeholders().collect();
        let shown: Vec<_> = names.iter().filter(|name| name.starts_with("headline")).collect();
        if names.len() > 60 {
            return refuse("has more than the limit of 60 placeholders");
        } else if shown != [&texts] {
            return refuse(&format!("must hold {{{{{texts}}}}}, once, to show what is judged"));
        } else if !self.template.contains(answer) {
            return refuse(&format!("must ask for JSON with the key {answer}"));
        }
        let prompts = (0..self.voices()).map(|persona| self.render(persona, &["a"]));
        if prompts.collect::<Result<HashSet<_>, _>>()?.len() < self.voices() {
            return refuse("gives two personas the same prompt; use an attribute that differs");
        }
        Ok(self)
    }

    pub(super) fn render(&self, persona: usize, texts: &[&str]) -> Result<String, Invalid> {
        let persona = self.panel.as_ref().map(|panel| &panel.personas[persona]);
        prompt::render(&self.template, &self.audience, persona, texts)
    }

    /// The audience, unless the user's own template leaves it out.
    pub fn stated_audience(&self) -> Option<&str> {
        self.placeholders().any(|name| name == "audience").then_some(&self.audience)
    }

    fn placeholders(&self) -> impl Iterator<Item = &str> {
        let parts = self.template.split("{{").skip(1);
        parts.filter_map(|part| Some(part.split_once("}}")?.0.trim()))
    }

    pub fn voices(&self) -> usize {
        self.panel.as_ref().map_or(1, |panel| panel.personas.len())
    }

    pub fn draws_for(&self, variants: usize) -> usize {
        if self.listwise { self.draws.next_multiple_of(variants) } else { self.draws }
    }

    /// The variants of a package, in the groups that one call scores.
    pub fn groups(&self, variants: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = if self.listwise { variants } else { 1 };
        (0..variants).step_by(size).map(move |first| first..first + size)
    }

    /// The group that starts with this variant.
    pub fn group_from(&self, variant: usize, variants: usize) -> Range<usize> {
        variant..if self.listwise { variants } else { variant + 1 }
    }

    /// Every call for one group of a package's texts.
    pub fn draws(&self, texts: &[&str], group: Range<usize>) -> Result<Vec<Draw>, Invalid> {
        let of = self.draws_for(texts.len());
        let mut draws = Vec::with_capacity(self.voices() * of);
        for persona in 0..self.voices() {
            let prompt = |rotation: usize| {
                let mut shown = texts[group.clone()].to_vec();
                shown.rotate_left(rotation);
                let text = self.render(persona, &shown)?;
                Ok(Arc::new(Prompt { text, variants: group.clone() }))
            };
            let prompts: Vec<_> = (0..group.len()).map(prompt).collect::<Result<_, Invalid>>()?;
            draws.extend((0..of).map(|draw| Draw {
                prompt: Arc::clone(&prompts[draw % prompts.len()]),
                persona: persona as i16,
                draw: draw as i16,
                of: of as i16,
            }));
        }
        Ok(draws)
    }

    pub fn first_seed(&self) -> i32 {
        self.first_seed.unwrap_or(self.seed)
    }

    /// A new attempt needs a new seed, since the same one repeats the same answer.
    pub fn seed(&self, draw: &Draw, attempt: i16) -> i32 {
        self.first_seed() + i32::from(draw.draw) + i32::from(attempt) * i32::from(draw.of)
    }

    pub fn max_output_tokens(&self, texts: usize) -> u32 {
        self.model.max_output_tokens + self.tokens_for_list(texts)
    }

    pub(super) fn tokens_for_list(&self, texts: usize) -> u32 {
        if self.listwise { 8 * texts as u32 } else { 0 }
    }

    /// The most that a call can cost: no token is shorter than a byte, and the reply is capped.
    pub fn worst_cost(&self, prompt: &Prompt) -> Nanos {
        self.model.cost(Usage {
            input_tokens: prompt.text.len() as u32 + FRAMING_TOKENS,
            output_tokens: self.max_output_tokens(prompt.variants.len()),
        })
    }

    /// A guess for the dry run: four bytes of English to a token, and no thinking.
    pub fn likely_usage(&self, prompt: &Prompt) -> Usage {
        Usage {
            input_tokens: prompt.text.len().div_ceil(4) as u32
                + if self.model.schema { 40 } else { 10 },
            output_tokens: 7 + 5 * prompt.variants.len() as u32,
        }
    }

    /// The scores in the reply to a draw about `texts` texts, in the order of the package rather
    /// than the order shown.
    pub fn read(&self, texts: usize, draw: usize, reply: &str) -> Result<Vec<f64>, Flaw> {
        let mut scores = answer::read(reply, self.listwise.then_some(texts))?;
        let rotation = draw % scores.len();
        scores.rotate_right(rotation);
        Ok(scores)
    }

    /// Whether both give scores of the same meaning. Only their seeds may differ.
    pub fn is_like(&self, other: &Self) -> bool {
        let design = |setup: &Self| {
            let prompts = (0..setup.voices()).map(|persona| setup.render(persona, &["a"]).ok());
            let temperature = setup.model.temperature.then_some(setup.temperature);
            (temperature, setup.draws, prompts.collect::<Vec<_>>())
        };
        self.model.answers_like(&other.model) && design(self) == design(other)
    }

    /// Settings that the model does not take.
    pub fn unapplied(&self) -> Vec<&'static str> {
        let Model { temperature, seed, schema, .. } = self.model;
        let settings = [("temperature", temperature), ("seed", seed), ("schema", schema)];
        settings.into_iter().filter(|(_, sent)| !sent).map(|(name, _)| name).collect()
    }
}

fn only_for(kind: &str, field: &str, present: bool) -> Result<(), Invalid> {
    if present {
        Err(Invalid::new(field, format!("is only for a {kind}; remove it")))
    } else {
        Ok(())
    }
}

fn without_panel(spec: &ModelSpec) -> Result<(), Invalid> {
    only_for("panel", "panel", spec.panel.is_some())?;
    only_for("panel", "framing", spec.framing.is_some())
}
