//! What a dataset holds.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::corpus::{self, Package, PastSend};

#[derive(Clone, Default)]
pub struct Contents {
    /// Sorted by key.
    pub packages: Vec<Package>,
    /// By key, for the packages of which more is known than that.
    pub origins: HashMap<String, Origin>,
    /// Oldest first.
    pub sends: Vec<PastSend>,
}

/// What a test is known by in a later export. A campaign may run several under one name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub name: String,
    /// The first and the last on which it ran.
    pub days: Option<[NaiveDate; 2]>,
}

impl Contents {
    pub fn hash(&self) -> String {
        corpus::dataset_hash(&self.packages, &self.sends)
    }

    pub fn package(&self, key: &str) -> Option<&Package> {
        let place = self.packages.binary_search_by(|package| package.key.as_str().cmp(key));
        self.packages.get(place.ok()?)
    }

    pub(super) fn origin(&self, key: &str) -> Origin {
        self.origins
            .get(key)
            .cloned()
            .unwrap_or_else(|| Origin { name: key.to_owned(), days: None })
    }

    pub(super) fn push(&mut self, package: Package, origin: Origin) {
        if origin.days.is_some() || origin.name != package.key {
            self.origins.insert(package.key.clone(), origin);
        }
        self.packages.push(package);
    }
}

/// The keys that a dataset's packages have.
#[derive(Default)]
pub(super) struct Keys(pub HashSet<String>);

impl Keys {
    /// Takes a test's own name if it is free, or else adds its first day or a number.
    pub fn unused(&mut self, Origin { name, days }: &Origin) -> String {
        let dated = days.map(|[first, _]| format!("{name} / {first}"));
        let numbered = (self.0.len() + 1..).map(|number| format!("{name} / {number}"));
        let mut keys = std::iter::once(name.clone()).chain(dated).chain(numbered);
        keys.find(|key| self.0.insert(key.clone())).unwrap_or_default()
    }
}
