use std::collections::BTreeMap;
use std::path::PathBuf;

use super::*;
use crate::download::Progress;
use crate::ranker::encoder::files;

async fn load(network: &'static Network) -> LoadedNetwork {
    let chosen = std::env::var_os("COPYCAST_ENCODER_DIR").map(PathBuf::from);
    let folder = files::obtain(network, chosen.as_deref(), &Progress::default()).await.unwrap();
    LoadedNetwork::load(network, &folder).unwrap()
}

fn of_texts(model: &LoadedNetwork, texts: &[&str]) -> Vec<Features> {
    let ids: Vec<_> = texts.iter().map(|text| model.read(text).unwrap().0).collect();
    of(model, &ids.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

/// Rounding to 8 bits moves a feature by about a step, and a wrong formula by several.
fn assert_like_pytorch(model: &LoadedNetwork, most_steps: f64) {
    let fixture: BTreeMap<String, BTreeMap<String, Vec<i8>>> =
        serde_json::from_str(include_str!("../../../tests/fixtures/features.json")).unwrap();
    let expected = &fixture[model.network.name()];
    let found = of_texts(model, &expected.keys().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(found.len(), 4);
    for (found, (text, expected)) in found.iter().zip(expected) {
        assert_eq!(found.len().div_ceil(97), expected.len());
        let errors = found.iter().step_by(97).zip(expected).map(|(a, b)| a.abs_diff(*b));
        let error = errors.map(f64::from).sum::<f64>() / expected.len() as f64;
        println!("{}, {text:.20}: {error:.2}", model.network.name());
        assert!(error < most_steps, "{text}: {error}");
    }
}

#[tokio::test]
async fn the_default_network_matches_pytorch() {
    assert_like_pytorch(&load(Network::ALL[0]).await, 1.2);
}

#[tokio::test]
#[ignore = "downloads 2.5 GB"]
async fn the_other_networks_match_pytorch_and_ignore_title_case() {
    for (network, most_steps) in [(Network::ALL[1], 2.0), (Network::ALL[2], 1.0)] {
        let model = load(network).await;
        let found = of_texts(&model, &["Otters Hold\u{a0} Hands", "otters hold hands"]);
        assert!(found[0] == found[1]);
        assert_like_pytorch(&model, most_steps);
    }
}

#[tokio::test]
async fn features_are_the_same_in_any_batch_and_on_every_kernel() {
    let (mut model, text) = (load(Network::ALL[0]).await, "Otters hold hands, we hear");
    let alone = of_texts(&model, &[text]).remove(0);
    let batch = of_texts(&model, &["Hi", "A much longer one, 100% unlike it!", text, "No", "Yes"]);
    assert!(batch[2] == alone && batch[1] != alone);
    for kernel in Kernel::available() {
        model.kernel = kernel;
        assert!(of_texts(&model, &[text])[0] == alone, "{kernel:?}");
    }
}

#[test]
fn each_thread_gets_an_even_share() {
    let texts = [&[0; 30][..], &[0; 10], &[0; 22], &[0; 18]];
    let mut found = batches(&texts, 2);
    found.sort();
    assert_eq!(found, [[0, 1], [2, 3]]);
    assert_eq!(batches(&texts, 16).len(), 4);
    assert!(batches(&[], 2).is_empty());
}
