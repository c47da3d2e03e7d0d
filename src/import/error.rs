//! Why a file is refused, in parts, so that each interface can name the options in its own way.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::UploadOption;
use crate::invalid::{Invalid, excerpt};

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("{0}")]
    File(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("row {row}: {message}")]
    Row { row: usize, message: String },
    /// Everything that the user has to settle. Never empty.
    #[error("{}", Question::sentences(.0, Spelling::Query))]
    Questions(Vec<Question>),
}

impl ImportError {
    pub(super) fn in_row(row: usize) -> impl Fn(Invalid) -> Self {
        move |invalid| Self::Row { row, message: format!("{} {}", invalid.field, invalid.message) }
    }

    pub(super) fn unreadable(what: &str, cause: impl std::fmt::Display) -> Self {
        Self::File(format!("the file cannot be read as {what}: {cause}"))
    }
}

impl From<Question> for ImportError {
    fn from(question: Question) -> Self {
        Self::Questions(vec![question])
    }
}

/// Something that a file leaves open, and the option that settles it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub field: UploadOption,
    /// What is unclear or wrong, without the name of any option.
    pub problem: String,
    /// Set when one row is at fault. Correcting that row may be the better answer.
    pub row: Option<usize>,
    /// What `field` could be set to.
    pub choices: Vec<String>,
    /// Those of the choices that make most sense.
    pub likely: Vec<String>,
    /// Options that would settle it too.
    pub alternatives: Vec<UploadOption>,
}

/// What the file settles, or else what the user has to be asked.
pub(super) type OrQuestion<T> = Result<T, Box<Question>>;

/// How options are written: `text_column` or `--text-column`.
#[derive(Clone, Copy)]
pub enum Spelling {
    Query,
    Flag,
}

impl Question {
    pub(super) fn new(field: UploadOption, problem: String, choices: Vec<String>) -> Self {
        Self { field, problem, row: None, choices, likely: Vec::new(), alternatives: Vec::new() }
    }

    pub(super) fn in_row(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }

    /// A line for each question, with its cause and its fix.
    pub fn sentences(questions: &[Self], spelling: Spelling) -> String {
        questions.iter().map(|question| question.sentence(spelling)).collect::<Vec<_>>().join("\n")
    }

    fn sentence(&self, spelling: Spelling) -> String {
        let options = std::iter::once(&self.field).chain(&self.alternatives);
        let fixes: Vec<_> = options.map(|&option| self.fix(option, spelling)).collect();
        let (problem, fixes) = (&self.problem, fixes.join(", or "));
        match self.row {
            Some(row) => format!("row {row}: {problem}; correct the file, or {fixes}"),
            None => format!("{problem}; {fixes}"),
        }
    }

    fn fix(&self, option: UploadOption, spelling: Spelling) -> String {
        let (name, on) = match spelling {
            Spelling::Query => (option.to_string(), "=true"),
            Spelling::Flag => (format!("--{}", option.to_string().replace('_', "-")), ""),
        };
        let column = |holds: &str| format!("name the column for {holds} with {name}");
        match option {
            UploadOption::PackageColumn => column("the test"),
            UploadOption::TextColumn => column("the headline"),
            UploadOption::ImpressionsColumn => column("the impressions"),
            UploadOption::ClicksColumn => column("the clicks or opens"),
            UploadOption::RateColumn => column("the rate"),
            UploadOption::OutcomeColumn => column("the outcome"),
            UploadOption::DateColumn => column("the date") + " (blank for none)",
            UploadOption::ListColumn => column("the list"),
            UploadOption::RateUnit => format!("say which with {name}=percent or fraction"),
            UploadOption::DateOrder => format!("say which with {name}=day_first or month_first"),
            UploadOption::History => {
                format!("take the rows as sends, oldest first, with {name}{on}")
            }
            UploadOption::Encoding => {
                let example = self.likely.first().map_or("windows-1252", String::as_str);
                format!("name its encoding, as in {name}={example}")
            }
            UploadOption::Sheet => format!("name one of {} with {name}", listed(&self.choices)),
        }
    }
}

/// Users' names, for a message.
pub(super) fn listed(names: &[String]) -> String {
    const SHOWN: usize = 40;
    let mut shown: Vec<_> = names.iter().take(SHOWN).map(|name| excerpt(name)).collect();
    shown.extend((names.len() > SHOWN).then(|| format!("and {} more", names.len() - SHOWN)));
    shown.join(", ")
}
