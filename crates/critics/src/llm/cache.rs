//! Replies on disk, one file each, so that a run can stop at any point and lose none that it paid for.

use std::path::PathBuf;

use falsum_data::{hash, output};
use falsum_evidence::{Error, Result};

use super::Reply;
use super::identity::Identity;
use super::record::Key;
use super::server::Server;

/// Part of the folder's name, so that a change to [`Reply`] leaves the old files unread.
const VERSION: u32 = 2;

/// The replies of one model on one server.
pub(super) struct Cache {
    folder: PathBuf,
}

/// A server's folder. It goes by the whole address, whose query may choose a deployment.
fn folder_of(server: &Server) -> String {
    let asked = format!("{} {}", server.endpoint, server.provenance.name);
    format!("replies-{VERSION}/{}", &hash::sha256(asked.as_bytes())[..32])
}

/// Keeps what a server has said of its model, or where it said nothing, recalls what it last did.
pub(super) fn remember(server: &Server, said: Option<Identity>) -> Result<Identity> {
    let path = falsum_data::cache::folder(&folder_of(server))?.join("identity.json");
    let last: Identity =
        std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    match said {
        Some(said) if said != last => falsum_data::json::write(&path, &said).map(|()| said),
        _ => Ok(last),
    }
}

impl Cache {
    /// Another model behind the same name gets another folder, if its server tells them apart.
    pub fn open(server: &Server, identity: &Identity) -> Result<Self> {
        let model = hash::sha256(identity.digest.as_bytes());
        Ok(Self { folder: falsum_data::cache::folder(&format!("{}/{}", folder_of(server), &model[..32]))? })
    }

    /// A damaged file is a miss, and the new reply replaces it.
    pub fn get(&self, key: &Key) -> Option<Reply> {
        serde_json::from_slice(&std::fs::read(self.path(key)).ok()?).ok()
    }

    pub fn put(&self, key: &Key, reply: &Reply) -> Result<()> {
        output::write_bytes(&self.path(key), &serde_json::to_vec(reply).map_err(Error::unexpected)?)
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }
}
