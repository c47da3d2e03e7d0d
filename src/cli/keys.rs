//! `keys`. It works on the database itself, so that no key can be used to make another.

use clap::Subcommand;
use uuid::Uuid;

use super::{Common, show};

#[derive(Subcommand)]
pub enum Keys {
    /// Make a key and print it, this once. From then on every request needs a key
    Create {
        #[arg(long, default_value = "key")]
        name: String,
        /// It can read everything, but neither change nor spend anything
        #[arg(long)]
        read_only: bool,
    },
    /// List keys, without their secrets
    List,
    /// Stop a key from working
    Revoke { id: Uuid },
}

impl Keys {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        let opened = common.open().await?;
        let service = &opened.service;
        match self {
            Self::Create { name, read_only } => {
                let new = service.create_key(&name, read_only).await?;
                common.print(&new, || new.key.clone())
            }
            Self::List => {
                let keys = service.keys().await?;
                let rows = keys.iter().map(|key| {
                    let access = match (key.revoked_at, key.read_only) {
                        (Some(_), _) => "revoked",
                        (None, true) => "read-only",
                        (None, false) => "full",
                    };
                    [
                        key.id.to_string(),
                        key.name.clone(),
                        access.to_owned(),
                        key.created_at.date_naive().to_string(),
                    ]
                });
                common.print(&keys, || show::table(["Id", "Name", "Access", "Made"], rows))
            }
            Self::Revoke { id } => {
                service.revoke_key(id).await?;
                common.print(&serde_json::json!({"revoked": id}), || format!("Revoked {id}."))
            }
        }
    }
}
