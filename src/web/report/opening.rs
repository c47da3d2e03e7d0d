//! The report's opening: its questions and their answers, in plain words.

use super::blocks::Block;
use super::numbers::{change, count, decimal, interval, maybe, percent, points, usd};
use super::terms::{ABOUT_TAU, Terms};
use crate::predict::{Predictor, PredictorKind, Scoring};
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::analysis::blend::{Blend, BlendFinding};
use crate::validity::analysis::gain::{BestGain, BestPredictor};
use crate::validity::analysis::personas::{PersonaEffect, PersonaFinding};
use crate::validity::bootstrap::MainMetrics;
use crate::validity::screen::Screen;
use crate::validity::summary::{FEWEST_STORIES, Finding, Gap, Validity, Verdict};

pub struct Opening {
    pub headline: String,
    /// Who the models were told the readers are, if all were told the same.
    pub audience: Option<String>,
    pub cautions: Vec<String>,
    pub questions: Vec<Question>,
    /// What the figures rest on, and how to read them.
    pub basis: String,
}

pub struct Question {
    pub asked: &'static str,
    pub answers: Vec<String>,
}

impl Opening {
    pub fn of(job: &Job, analysis: &Analysis, terms: &Terms) -> Self {
        let writer = Writer { job, analysis, terms };
        let questions = [
            ("Did personas help?", writer.about_personas()),
            ("Does anything add to the free ranker?", writer.about_blends()),
            ("What does following the best one gain, and cost?", writer.about_the_best()),
        ];
        let answered = questions.into_iter().filter(|(_, answers)| !answers.is_empty());
        Self {
            headline: writer.persona_headline().unwrap_or_else(|| writer.headline()),
            audience: writer.shared_audience().map(str::to_owned),
            cautions: writer.cautions(),
            questions: answered.map(|(asked, answers)| Question { asked, answers }).collect(),
            basis: writer.basis(),
        }
    }
}

/// What each predictor is and how it did, the best first.
pub fn each_predictor(job: &Job, analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let writer = Writer { job, analysis, terms };
    let ranked = analysis.rq1.metrics.ranked();
    let mut blocks = vec![Block::List(ranked.iter().map(|found| writer.about(found)).collect())];
    if let [first, second, ..] = ranked[..] {
        let is_between = |gap: &&Gap| {
            [&gap.a, &gap.b].iter().all(|name| [&first.name, &second.name].contains(name))
        };
        let gap = analysis.rq1.metrics.gaps.iter().find(is_between);
        blocks.extend(gap.and_then(|gap| writer.about_gap(gap)).map(Block::Text));
    }
    blocks
}

struct Writer<'a> {
    job: &'a Job,
    analysis: &'a Analysis,
    terms: &'a Terms,
}

impl Writer<'_> {
    fn predictor(&self, name: &str) -> Option<&Predictor> {
        self.job.spec.predictors.iter().find(|predictor| predictor.name == name)
    }

    fn is_of_kind(&self, name: &str, kind: PredictorKind) -> bool {
        self.predictor(name).is_some_and(|predictor| predictor.method.kind() == kind)
    }

    fn shared_audience(&self) -> Option<&str> {
        let models = self.job.spec.predictors.iter().filter(|p| p.model_setup().is_some());
        let mut audiences = models.map(Predictor::audience);
        let first = audiences.next()??;
        audiences.all(|other| other == Some(first)).then_some(first)
    }

    /// The name that the user gave, and what it stands for. A shared audience is stated only once.
    fn introduced(&self, name: &str) -> String {
        let what = self.predictor(name).map(|predictor| match self.shared_audience() {
            Some(_) => predictor.method.in_words(),
            None => predictor.in_words(),
        });
        format!("“{name}” ({})", what.unwrap_or_default())
    }

    fn winner(&self) -> &'static str {
        if self.job.spec.rules.history {
            "the best of a few neighbouring sends"
        } else {
            "the winner"
        }
    }

    /// None if the job does not compare a panel with its model alone, or its panels disagree.
    fn persona_headline(&self) -> Option<String> {
        let effects = &self.analysis.persona_effects;
        let first = effects.first()?;
        let finding = match first.finding {
            _ if effects.iter().any(|other| other.finding != first.finding) => return None,
            PersonaFinding::Helped => "Personas made the predictions better",
            PersonaFinding::Hurt => "Personas made the predictions worse",
            PersonaFinding::NotShown => "Personas were not shown to help",
            PersonaFinding::TooFewPackages => return None,
        };
        let [with, without] = [first.with_personas, first.without_personas]
            .map(|side| maybe(side.top1.mean, percent));
        Some(match effects.len() {
            1 => format!(
                "{finding}: the model picks {} {with} of the time with them, and {without} without.",
                self.winner()
            ),
            all => format!("{finding}, in all {all} comparisons with the same model without them."),
        })
    }

    fn headline(&self) -> String {
        let (metrics, packages) = (&self.analysis.rq1.metrics, self.terms.packages);
        let reversed = metrics.predictors.iter().find(|found| {
            found.looks_reversed && self.is_of_kind(&found.name, PredictorKind::Column)
        });
        match (metrics.best(), reversed) {
            (Some(best), _) if best.finding == Finding::Works => format!(
                "“{}” picks {} {} of the time; chance is {}.",
                best.name,
                self.winner(),
                maybe(best.metrics.top1.mean, percent),
                maybe(best.random_top1, percent)
            ),
            (Some(best), _) => format!(
                "“{}” orders texts better than chance, but was not shown to pick {} more often.",
                best.name,
                self.winner()
            ),
            (None, Some(column)) => {
                format!("“{}” looks reversed: its lower scores did better.", column.name)
            }
            _ if metrics
                .predictors
                .iter()
                .all(|found| found.verdict == Verdict::TooFewPackages) =>
            {
                format!("There are too few {packages} to judge any predictor.")
            }
            _ => format!("No predictor was shown to rank these {packages} meaningfully."),
        }
    }

    fn about_personas(&self) -> Vec<String> {
        let effects = &self.analysis.persona_effects;
        let is_alone = |predictor: &&Predictor| {
            predictor.method.kind() == PredictorKind::Panel
                && effects.iter().all(|effect| effect.panel != predictor.name)
        };
        let alone = self.job.spec.predictors.iter().filter(is_alone).map(|panel| {
            format!(
                "This job cannot tell for {}. Run it again with a baseline, which asks the same \
                 model without personas; the answers it has are reused.",
                self.introduced(&panel.name)
            )
        });
        effects.iter().map(|effect| self.about_effect(effect)).chain(alone).collect()
    }

    fn about_effect(&self, effect: &PersonaEffect) -> String {
        let answer = match effect.finding {
            PersonaFinding::Helped => "Yes.".to_owned(),
            PersonaFinding::Hurt => "No, they made it worse.".to_owned(),
            PersonaFinding::NotShown => format!("Not that these {} can show.", self.terms.packages),
            PersonaFinding::TooFewPackages => self.too_few(),
        };
        format!(
            "{answer} {} picks {} {} of the time, and {} {}. {}",
            self.introduced(&effect.panel),
            self.winner(),
            maybe(effect.with_personas.top1.mean, percent),
            self.introduced(&effect.baseline),
            maybe(effect.without_personas.top1.mean, percent),
            difference(&effect.gain)
        )
    }

    fn too_few(&self) -> String {
        format!("There are too few {} to tell.", self.terms.packages)
    }

    fn about_blends(&self) -> Vec<String> {
        let predictors = &self.job.spec.predictors;
        if predictors.iter().all(|predictor| predictor.ranker().is_none()) {
            let advice = "This job cannot tell, since it has no ranker. Run it again with one; that \
                          costs nothing, since the answers it has are reused.";
            let asks_a_model = predictors.iter().any(|p| p.model_setup().is_some());
            return asks_a_model.then(|| advice.to_owned()).into_iter().collect();
        }
        // The control is no choice that a user has to make. The table further down has it.
        let blends = self.analysis.blends.iter();
        let blends = blends.filter(|blend| !self.is_of_kind(&blend.name, PredictorKind::Length));
        blends.map(|blend| self.about_blend(blend)).collect()
    }

    fn about_blend(&self, blend: &Blend) -> String {
        let name = self.introduced(&blend.name);
        let answer = match blend.finding {
            BlendFinding::Adds => format!("{name} adds to it."),
            BlendFinding::NotShown if blend.weight == 0.0 => {
                return format!(
                    "{name} was not shown to add anything: the best blend of the two gives it no weight."
                );
            }
            BlendFinding::NotShown => format!("{name} was not shown to add anything."),
            BlendFinding::TooFewPackages => return format!("{name}: {}", self.too_few()),
        };
        format!(
            "{answer} A blend of the two picks {} {} of the time, and “{}” alone {}. {}",
            self.winner(),
            maybe(blend.blend.top1.mean, percent),
            blend.ranker,
            maybe(blend.ranker_alone.top1.mean, percent),
            difference(&blend.gain)
        )
    }

    fn about_the_best(&self) -> Vec<String> {
        let (Some(best), Some(found)) =
            (&self.analysis.best_predictor, self.analysis.rq1.metrics.best())
        else {
            return vec!["No predictor was shown to be worth following here.".to_owned()];
        };
        let mut answers = vec![format!(
            "The best is {}. It picks {} {} of the time, where chance is {}.",
            self.introduced(&best.name),
            self.winner(),
            interval(&found.metrics.top1, percent),
            maybe(found.random_top1, percent)
        )];
        let gain = best.gain.as_ref().map(|gain| self.about_gain(gain) + " ");
        answers.push(gain.unwrap_or_default() + &self.about_cost(best));
        if best.cost_per_package_usd != Some(0.0) {
            let ranker = self.analysis.blends.first().map(|blend| &blend.ranker);
            let gain = self.analysis.ctr_gain.iter().flatten().find(|g| Some(&g.name) == ranker);
            answers.extend(gain.map(|gain| {
                format!(
                    "Following “{}” is free, and changes the {} by {} over all eligible tests.",
                    gain.name,
                    self.terms.outcome,
                    interval(&gain.relative, change)
                )
            }));
        }
        answers
    }

    fn about_gain(&self, gain: &BestGain) -> String {
        let found = format!(
            "Following it instead of choosing at random changes the {} by {}",
            self.terms.outcome,
            interval(&gain.relative, change)
        );
        let every_test_passes = gain.over_all_packages == gain.relative.mean;
        match if every_test_passes { Screen::All } else { gain.screen } {
            Screen::All => format!("{found}, over all eligible tests."),
            Screen::Reliable | Screen::Strict => format!(
                "{found} in these tests. They have clear winners, so a usual test gains less: {} \
                 over all eligible tests, if it gains nothing in the others.",
                maybe(gain.over_all_packages, change)
            ),
        }
    }

    fn about_cost(&self, best: &BestPredictor) -> String {
        let scoring = self.predictor(&best.name).map(|predictor| predictor.method.scoring());
        match (scoring, best.cost_per_package_usd) {
            (Some(Scoring::Model(_)), Some(0.0)) => "Its model’s price is set to 0.".to_owned(),
            (Some(Scoring::Model(_)), Some(cost)) => {
                format!("It costs about {} for 100 {}.", usd(100.0 * cost), self.terms.packages)
            }
            (Some(Scoring::Model(_)), None) => "Its model has no known price.".to_owned(),
            (Some(Scoring::Ranker(_)), _) => "It costs nothing.".to_owned(),
            (Some(Scoring::Direct(_)) | None, _) => "It takes no model call here.".to_owned(),
        }
    }

    fn basis(&self) -> String {
        let metrics = &self.analysis.rq1.metrics;
        let what = if metrics.history { "groups of neighbouring sends" } else { "A/B tests" };
        let (screen, condition) = (metrics.screen, self.terms.condition(metrics.screen));
        let which = match screen {
            Screen::All => format!("{what}, in which {condition}"),
            Screen::Reliable | Screen::Strict => {
                format!("{screen} {what}: those in which {condition}")
            }
        };
        format!(
            "This rests on {} {which}. A random pick finds the winner in {} of them. Ranges in \
             brackets are 95% intervals. {ABOUT_TAU}",
            count(metrics.packages),
            maybe(metrics.random_top1, percent)
        )
    }

    fn cautions(&self) -> Vec<String> {
        let (metrics, packages) = (&self.analysis.rq1.metrics, self.terms.packages);
        let mut cautions = Vec::from_iter(metrics.partial.then(|| {
            format!(
                "Partial: the job is {}, so these figures come from a random sample of its {packages}.",
                self.job.status
            )
        }));
        for found in &metrics.predictors {
            let (name, gamma) = (&found.name, found.metrics.gamma);
            if !self.is_of_kind(name, PredictorKind::Column) {
                continue;
            } else if gamma.n >= FEWEST_STORIES && gamma.mean.is_some_and(|g| g.abs() > 0.99) {
                cautions.push(format!(
                    "“{name}” follows the real results almost without an exception. Check that it \
                     was known before the send, and is not itself a result."
                ));
            } else if found.looks_reversed {
                cautions.push(format!(
                    "“{name}” looks reversed: its lower scores went with better results. If it is \
                     meant to be read the other way, flip the column and run the job again."
                ));
            }
        }
        cautions.extend(self.job.warnings.iter().cloned());
        cautions
    }

    fn about(&self, found: &Validity) -> String {
        let (top1, packages) = (&found.metrics.top1, self.terms.packages);
        let name = self.introduced(&found.name);
        let finding = match found.finding {
            Finding::Works => "works here",
            Finding::OrdersOnly => "orders texts better than chance, but its pick may be no better",
            Finding::Slight => "beats chance by too little to matter",
            Finding::NotShown => "was not shown to rank better than chance",
            Finding::Reversed => "does worse than chance, so its reverse would do better",
            Finding::TooFewPackages => {
                return format!(
                    "{name} scored {} {packages} of {} separate stories, and a verdict takes \
                     {FEWEST_STORIES} stories.",
                    top1.n,
                    top1.independent()
                );
            }
        };
        let left_out = match found.left_out {
            0 => String::new(),
            left_out => format!(" It left out {} of the {packages}.", count(left_out)),
        };
        format!(
            "{name} {finding}: it picks the winner in {} of cases, where chance is {}.{left_out}",
            interval(top1, percent),
            maybe(found.random_top1, percent)
        )
    }

    fn about_gap(&self, gap: &Gap) -> Option<String> {
        let tau = &gap.metrics.kendall_tau_b;
        let (better, worse) = if tau.mean? >= 0.0 { (&gap.a, &gap.b) } else { (&gap.b, &gap.a) };
        Some(match gap.verdict {
            Verdict::TooFewPackages => return None,
            Verdict::Meaningful => format!("“{better}” is clearly better than “{worse}”."),
            Verdict::NotMeaningful if tau.above_zero() || tau.below_zero() => {
                format!("“{better}” is a little better than “{worse}”.")
            }
            Verdict::NotMeaningful => {
                format!("These {} cannot tell “{better}” from “{worse}”.", self.terms.packages)
            }
        })
    }
}

fn difference(gain: &MainMetrics) -> String {
    format!(
        "That is a difference of {} points, and of {} in τ-b.",
        interval(&gain.top1, points),
        interval(&gain.kendall_tau_b, decimal)
    )
}
