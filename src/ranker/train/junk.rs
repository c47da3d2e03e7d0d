//! Made-up pairs in which a real text beats junk that was made from it.
//!
//! Every text in a real test was written in earnest, so the tests alone never show that a heap of
//! good words is no headline.

use std::collections::BTreeMap;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::design::{Group, Member, Part};
use crate::corpus::story;
use crate::ranker::FOLDS;

/// With fewer texts, junk would outweigh what they teach. A ranker then has it from its prior.
const FEWEST_TEXTS: usize = 1_000;
/// This share of the texts get a rival that is made from the texts, and this share of the rest get
/// one that is made of bait.
const SHARE: f64 = 0.1;
const BAIT_SHARE: f64 = 0.03;
/// The junk loses by this much in logit CTR, with this precision on each side. More costs accuracy,
/// and punishes terse real texts.
const GAP: f64 = 0.8;
const WEIGHT: f64 = 3.0;
/// A salad is drawn from this many of the best words, or of the best phrases of each length.
const BEST: usize = 120;
/// Twice this is still within what an encoder reads.
const MOST_BYTES: usize = 240;

/// What people pile up when they try to game a score. Real headlines use it too sparingly to show
/// that more is not better.
const BAIT: &str = "shocking,amazing,unbelievable,insane,epic,viral,secret,secrets,exposed,leaked,\
    banned,warning,urgent,breaking,exclusive,free,hot,naked,sex,scandal,omg,wow,wtf,video,photos,\
    celebrity,miracle,hack,money,this man,this woman,this girl,this mom,must see,watch now,\
    click here,gone wrong,the truth,one weird trick,doctors hate him,you won't believe,\
    you'll never guess,what happens next,what happened,what she did,will blow your mind,\
    will shock you,wait for it,here's why,nobody tells you,they don't want you to know";

#[derive(Default)]
pub struct Junk {
    /// They are numbered on from the real texts.
    pub texts: Vec<String>,
    pub groups: Vec<Group>,
}

impl Junk {
    /// Each pair lies in its real text's fold and draws on no other, so held-out scores stay so.
    pub fn beside(texts: &[&str], groups: &[Group]) -> Self {
        let mut junk = Self::default();
        for fold in (0..FOLDS).filter(|_| texts.len() >= FEWEST_TEXTS) {
            let part = Part::fold(fold);
            let best = [1, 2, 3].map(|length| best_phrases(texts, groups, part, length));
            let mut stretches = BTreeMap::new();
            for group in groups {
                let members = group.members.iter().filter(|member| part.holds(group, member));
                stretches.extend(members.map(|member| (member.text, group.stretch)));
            }
            for (real, stretch) in stretches {
                let Some(rival) = rival(texts[real], &best) else { continue };
                let made_up = texts.len() + junk.texts.len();
                let member =
                    |(text, logit)| Member { text, fold: fold as u8, logit, weight: WEIGHT };
                let members = [(real, GAP), (made_up, 0.0)].map(member).into();
                junk.groups.push(Group { stretch, members });
                junk.texts.push(rival);
            }
        }
        junk
    }
}

/// The text alone decides whether it has a rival, and of what kind, so retraining meets the same.
fn rival(text: &str, best: &[Vec<String>; 3]) -> Option<String> {
    let mut rng = ChaCha8Rng::seed_from_u64(story::fingerprint(text));
    let words: Vec<&str> = text.split_whitespace().collect();
    if words.len() < 5 || text.len() > MOST_BYTES {
        return None;
    } else if !rng.random_bool(SHARE) {
        return rng.random_bool(BAIT_SHARE).then(|| heap_of_bait(&mut rng));
    }
    let salad = |rng: &mut ChaCha8Rng, longest_phrase: usize| {
        let (mut parts, mut length, wanted) = (Vec::new(), 0, rng.random_range(4..16));
        while length < wanted {
            let extra = rng.random_range(0..longest_phrase);
            parts.push(best[extra].choose(rng)?.as_str());
            length += 1 + extra;
        }
        Some(parts.join(" "))
    };
    let made = match rng.random_range(0..8) {
        0 => (*words.choose(&mut rng)?).to_owned(),
        1 => format!("{text} {text}"),
        2..=4 => salad(&mut rng, 1)?,
        _ => salad(&mut rng, 3)?,
    };
    (made != text && made.len() <= 2 * MOST_BYTES + 1).then_some(made)
}

fn heap_of_bait(rng: &mut ChaCha8Rng) -> String {
    let (bait, count): (Vec<&str>, usize) = (BAIT.split(',').collect(), rng.random_range(4..10));
    bait.sample(rng, count).copied().collect::<Vec<_>>().join(" ")
}

/// The runs of so many words whose texts did best against their rivals.
fn best_phrases(texts: &[&str], groups: &[Group], part: Part, length: usize) -> Vec<String> {
    /// Shrinks the lead of a phrase that was seen in few texts.
    const PRIOR_WEIGHT: f64 = 100.0;
    let mut leads: BTreeMap<String, (f64, f64)> = BTreeMap::new();
    for (member, lead) in groups.iter().flat_map(|group| group.centred(part, |member| member.logit))
    {
        let words = texts[member.text].split_whitespace();
        let words: Vec<&str> =
            words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).collect();
        for phrase in words.windows(length).filter(|phrase| !phrase.contains(&"")) {
            let (sum, weight) = leads.entry(phrase.join(" ").to_lowercase()).or_default();
            (*sum, *weight) = (*sum + member.weight * lead, *weight + member.weight);
        }
    }
    let shrunk =
        |(phrase, (sum, weight)): (String, (f64, f64))| (sum / (weight + PRIOR_WEIGHT), phrase);
    let mut leads: Vec<(f64, String)> = leads.into_iter().map(shrunk).collect();
    leads.sort_by(|a, b| b.0.total_cmp(&a.0));
    leads.into_iter().take(BEST).map(|(_, phrase)| phrase).collect()
}
