//! Downloading a data set. Nothing reaches the disk until every file has matched its hash.

use std::io::{Cursor, Read};
use std::path::Path;
use std::time::Duration;

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Result};
use reqwest::blocking::Client;

use super::{DataFile, DataSet};
use crate::{hash, output};

/// Files are held in memory until all have arrived. The largest in the catalogue is under 10 MB.
const LARGEST_FILE: u64 = 256 << 20;
/// How long a server may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);

/// A mirror serves `NAME/PATH`, with a zip archive under its own name.
pub(super) fn into(folder: &Path, set: &DataSet, mirror: Option<&str>) -> Result<()> {
    let mut contents = Vec::new();
    for file in &set.files {
        checkpoint();
        let url = address(set, file, mirror).ok_or_else(|| set.absent())?;
        let served = fetch(&url).map_err(|reason| {
            let remedy =
                format!("Check the network, or set FALSUM_DATA to a folder that holds {}/.", set.name);
            Error::blocked(format!("{} can't be downloaded from {}: {reason}", set.name, shown(&url)), remedy)
        })?;
        contents.push(unpack(file, checked(file, &url, served)?)?);
    }
    set.files.iter().zip(contents).try_for_each(|(file, content)| {
        let path = folder.join(&file.path);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))
            .map_err(|error| Error::writing(folder, &error))?;
        output::write_bytes(&path, &content)
    })
}

fn address(set: &DataSet, file: &DataFile, mirror: Option<&str>) -> Option<String> {
    let Some(mirror) = mirror else { return file.url.clone() };
    let archive = file.zip_member.as_ref().and(file.url.as_ref()).and_then(|url| url.rsplit('/').next());
    Some(format!("{}/{}/{}", mirror.trim_end_matches('/'), set.name, archive.unwrap_or(&file.path)))
}

/// The address without any user name or password that a mirror's has.
fn shown(url: &str) -> String {
    let Ok(mut url) = reqwest::Url::parse(url) else { return "FALSUM_DATA_MIRROR".into() };
    let _ = (url.set_username(""), url.set_password(None));
    url.into()
}

fn fetch(url: &str) -> Result<Vec<u8>, String> {
    let explained = |error: reqwest::Error| root_cause(&error.without_url());
    let mut client =
        Client::builder().timeout(PATIENCE).user_agent(concat!("falsum/", env!("CARGO_PKG_VERSION")));
    if reqwest::Url::parse(url)
        .is_ok_and(|url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")))
    {
        client = client.no_proxy();
    }
    let response =
        client.build().and_then(|client| client.get(url).send()?.error_for_status()).map_err(explained)?;
    let mut served = Vec::new();
    match response.take(LARGEST_FILE + 1).read_to_end(&mut served) {
        Err(error) => Err(format!("the download was cut short ({})", root_cause(&error))),
        Ok(length) if length as u64 > LARGEST_FILE => {
            Err("the server sends far more than the file holds".into())
        }
        Ok(_) => Ok(served),
    }
}

fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

fn checked(file: &DataFile, url: &str, served: Vec<u8>) -> Result<Vec<u8>> {
    let found = hash::sha256(&served);
    if found == file.sha256 {
        return Ok(served);
    }
    Err(Error::drift(
        format!("{} has the SHA-256 {found}, where the catalogue has {}", shown(url), file.sha256),
        "Nothing was kept. Try again; if it still differs, the source has changed, or a proxy is answering for it.",
    ))
}

fn unpack(file: &DataFile, served: Vec<u8>) -> Result<Vec<u8>> {
    let Some(member) = &file.zip_member else { return Ok(served) };
    let mut archive = zip::ZipArchive::new(Cursor::new(served)).map_err(Error::unexpected)?;
    let mut content = Vec::new();
    archive
        .by_name(member)
        .map_err(Error::unexpected)?
        .read_to_end(&mut content)
        .map_err(Error::unexpected)?;
    Ok(content)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_zip_archive_is_checked_as_served_and_stored_as_its_member() {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in [("readme", "about"), ("Messages", "ham\thello\n")] {
            archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(content.as_bytes()).unwrap();
        }
        let served = archive.finish().unwrap().into_inner();
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let set: DataSet = serde_json::from_value(serde_json::json!({
            "name": "sms", "description": "", "credit": "", "licence": "",
            "files": [{
                "path": "Messages",
                "url": format!("http://{}/sms.zip", server.server_addr()),
                "sha256": hash::sha256(&served),
                "zip_member": "Messages",
                "unpacked_sha256": hash::sha256(b"ham\thello\n"),
            }],
        }))
        .unwrap();
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| server.recv().unwrap().respond(tiny_http::Response::from_data(served)).unwrap());
            into(folder.path(), &set, None).unwrap();
        });
        assert_eq!(std::fs::read(folder.path().join("Messages")).unwrap(), b"ham\thello\n");
        set.verify(folder.path()).unwrap();
    }
}
