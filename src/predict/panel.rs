//! Persona panels.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::bounded;
use crate::invalid::{self, Invalid, in_range};
use crate::limits;

pub const BUILT_IN: &str = "upworthy-2014";
pub const MOST_ATTRIBUTES: usize = 50;

/// The built-in prompts use `age_group`, `gender`, `platform`, `news_engagement` and
/// `description`. Any other attribute is for a custom template.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Persona {
    #[schema(value_type = bounded::Name)]
    pub id: String,
    #[serde(flatten)]
    pub attributes: BTreeMap<String, Value>,
}

impl Persona {
    pub fn attribute(&self, name: &str) -> Option<String> {
        match self.attributes.get(name) {
            None if name == "id" => Some(self.id.clone()),
            None | Some(Value::Null) => None,
            Some(Value::String(text)) => Some(text.clone()),
            Some(other) => Some(other.to_string()),
        }
    }
}

/// One version of a panel. It never changes.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Panel {
    pub name: String,
    pub version: i32,
    pub personas: Vec<Persona>,
}

impl Panel {
    /// Ten made-up U.S. social-media news readers of 2013 to 2015.
    #[expect(clippy::expect_used, reason = "a test reads the same file")]
    pub fn built_in() -> Self {
        let personas = serde_json::from_str(include_str!("../../assets/upworthy-2014.json"));
        Self { name: BUILT_IN.to_owned(), version: 1, personas: personas.expect("valid personas") }
    }
}

pub fn check_name(name: &str) -> Result<(), Invalid> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if name == BUILT_IN {
        Err(Invalid::new("name", "belongs to the built-in panel; choose another"))
    } else if plain && (1..=64).contains(&name.len()) {
        Ok(())
    } else {
        Err(Invalid::new("name", "must be 1 to 64 letters, digits, hyphens or underscores"))
    }
}

/// A persona is stored as it was sent, so the spaces around a name count towards its limit.
fn untrimmed_name<'a>(field: &str, name: &'a str) -> Result<&'a str, Invalid> {
    invalid::text(field, &name.replace(char::is_whitespace, "_"), limits::NAME_CHARS)?;
    invalid::text(field, name, limits::NAME_CHARS)
}

pub fn check_personas(personas: &[Persona]) -> Result<(), Invalid> {
    in_range("personas", personas.len(), 1..=limits::PERSONAS)?;
    let mut ids = HashSet::new();
    for (index, persona) in personas.iter().enumerate() {
        let check = |ids: &mut HashSet<String>| {
            if !ids.insert(untrimmed_name("id", &persona.id)?.to_owned()) {
                return Err(Invalid::new("id", "is used twice; give each persona its own"));
            }
            in_range("attributes", persona.attributes.len(), 1..=MOST_ATTRIBUTES)?;
            for (name, value) in &persona.attributes {
                untrimmed_name("attributes", name)?;
                // As JSON, a NUL at any depth shows as its escape.
                let json = value.to_string().replace("\\\\", "\\ ").replace("\\u0000", "\0");
                invalid::text(name, &json, limits::TEXT_CHARS)?;
            }
            Ok(())
        };
        check(&mut ids).map_err(|error| error.within(&format!("personas[{index}]")))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_panel_has_the_audience_of_the_protocol() {
        let personas = Panel::built_in().personas;
        check_personas(&personas).unwrap();
        let counts = |name: &str, values: &[&str]| -> Vec<usize> {
            let count = |value| personas.iter().filter(|p| p.attributes[name] == value).count();
            values.iter().copied().map(count).collect()
        };
        assert_eq!(counts("gender", &["female", "male"]), [6, 4]);
        assert_eq!(counts("age_group", &["18-29", "30-49", "50-64", "65+"]), [3, 4, 2, 1]);
        assert_eq!(counts("platform", &["Facebook", "Twitter", "Reddit", "YouTube"]), [6, 2, 1, 1]);
    }
}
