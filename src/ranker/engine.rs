//! The encoders of one process. None is fetched or loaded until it is needed.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use tokio::sync::OnceCell;
use utoipa::ToSchema;

use super::encoder::{Encoder, EncoderError, LoadedNetwork, Network, files};
use super::encodings::Encodings;
use super::scorer::{Scorer, SharedResources};
use crate::blocking;
use crate::download::Progress;

pub struct Engine {
    /// Where the user has put encoders' files.
    folder: Option<PathBuf>,
    encodings: Arc<Encodings>,
    slots: Vec<Arc<Slot>>,
    shared: OnceLock<Arc<SharedResources>>,
}

/// One network, which several encoders may share.
struct Slot {
    network: &'static Network,
    model: OnceCell<Arc<LoadedNetwork>>,
    download: Progress,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct EncoderStatus {
    pub name: Encoder,
    pub state: EncoderState,
    /// The size of its files.
    pub bytes: u64,
    /// How much of them this machine has.
    pub downloaded_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EncoderState {
    /// Its first use will download it.
    Absent,
    Downloading,
    /// Its first use will load it.
    Downloaded,
    Loaded,
}

impl Engine {
    pub fn new(folder: Option<PathBuf>, encodings: Encodings) -> Self {
        let slot =
            |network| Slot { network, model: OnceCell::new(), download: Progress::default() };
        Self {
            folder,
            encodings: Arc::new(encodings),
            slots: Network::ALL.map(slot).map(Arc::new).into(),
            shared: OnceLock::new(),
        }
    }

    fn slots_of(&self, encoder: Encoder) -> impl Iterator<Item = &Arc<Slot>> {
        let networks = encoder.networks().iter();
        networks.filter_map(|&network| self.slots.iter().find(|slot| slot.network == network))
    }

    /// After a failure, the next use tries again.
    pub async fn scorer(&self, encoder: Encoder) -> Result<Arc<Scorer>, EncoderError> {
        let mut models = Vec::new();
        for slot in self.slots_of(encoder) {
            models.push(match slot.model.get() {
                Some(model) => Arc::clone(model),
                // On a task of its own, so that a download outlasts a client that gives up.
                None => tokio::spawn(Arc::clone(slot).load(self.folder.clone()))
                    .await
                    .map_err(|error| EncoderError::new(slot.network, error.to_string()))??,
            });
        }
        let shared =
            self.shared.get_or_init(|| Arc::new(SharedResources::new(Arc::clone(&self.encodings))));
        Ok(Arc::new(Scorer { encoder, models, shared: Arc::clone(shared) }))
    }

    pub fn status(&self, encoder: Encoder) -> EncoderStatus {
        let slots = || self.slots_of(encoder);
        let bytes = slots().flat_map(|slot| slot.network.files()).map(|file| file.size).sum();
        let folder = self.folder.as_deref();
        let at_hand: u64 = slots().map(|slot| files::bytes_at_hand(slot.network, folder)).sum();
        let arriving = slots().find_map(|slot| slot.download.bytes());
        let state = if slots().all(|slot| slot.model.initialized()) {
            EncoderState::Loaded
        } else if arriving.is_some() {
            EncoderState::Downloading
        } else if at_hand == bytes {
            EncoderState::Downloaded
        } else {
            EncoderState::Absent
        };
        let downloaded_bytes = (at_hand + arriving.map_or(0, |file| file.done)).min(bytes);
        EncoderStatus { name: encoder, state, bytes, downloaded_bytes }
    }
}

impl Slot {
    async fn load(
        self: Arc<Self>,
        chosen: Option<PathBuf>,
    ) -> Result<Arc<LoadedNetwork>, EncoderError> {
        let (network, chosen) = (self.network, chosen.as_deref());
        let load = || async {
            let folder = files::obtain(network, chosen, &self.download).await?;
            blocking(move || LoadedNetwork::load(network, &folder).map(Arc::new)).await
        };
        self.model.get_or_try_init(load).await.cloned()
    }
}
