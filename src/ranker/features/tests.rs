use std::collections::BTreeMap;

use super::*;
use crate::ranker::encoder::files;

async fn english() -> Model {
    let folder = files::obtain(std::env::var_os("COPYCAST_ENCODER_DIR").map(Into::into));
    Model::load(Encoder::English.networks()[0], &folder.await.unwrap()).unwrap()
}

fn of_texts(model: &Model, texts: &[&str]) -> Vec<Features> {
    let ids: Vec<_> = texts.iter().map(|text| model.read(text).unwrap().ids).collect();
    of(model, &ids.iter().map(Vec::as_slice).collect::<Vec<_>>())
}

#[tokio::test]
async fn features_match_pytorch() {
    let model = english().await;
    let expected: BTreeMap<String, Vec<i8>> =
        serde_json::from_str(include_str!("../../../tests/fixtures/features.json")).unwrap();
    let found = of_texts(&model, &expected.keys().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(found.len(), 3);
    for (found, (text, expected)) in found.iter().zip(&expected) {
        let errors = found.iter().step_by(97).zip(expected).map(|(a, b)| a.abs_diff(*b));
        let error = errors.map(f64::from).sum::<f64>() / expected.len() as f64;
        // Rounding to 8 bits moves a feature by half a step or so. A wrong formula moves it by many.
        assert!(error < 1.2 && found.len() == model.network.dimensions(), "{text}: {error}");
    }
}

#[tokio::test]
async fn features_are_the_same_in_any_batch_and_on_every_kernel() {
    let (mut model, text) = (english().await, "Otters hold hands, we hear");
    let alone = of_texts(&model, &[text]).remove(0);
    let batch = of_texts(&model, &["Hi", "A much longer one, 100% unlike it!", text, "No", "Yes"]);
    assert!(batch[2] == alone && batch[1] != alone);
    assert!(without_each_word(&model, &model.read(text).unwrap())[0] == alone);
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
