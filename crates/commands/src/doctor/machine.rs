//! The processor, and what is on disk.

use std::path::Path;

use falsum_data::{cache, catalogue, folder};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_models::inventory;

use super::blocked;

const MEBIBYTE: f64 = (1 << 20) as f64;

pub(super) fn device() -> Finding {
    let threads = counted(rayon::current_num_threads(), "thread", "threads");
    let on_cpu = |why: &Error| format!("Models run on the CPU, on {threads}: {}.", why.cause());
    match inventory::card() {
        Ok(name) => Finding::ok(Code::Device, format!("Models run on the first visible CUDA card: {name}.")),
        Err(why) if inventory::has_driver() => {
            Finding::warn(Code::Device, format!("{} {}", on_cpu(&why), why.remedy()))
        }
        Err(why) => Finding::ok(Code::Device, on_cpu(&why)),
    }
}

pub(super) fn instruction_set() -> Finding {
    match inventory::instruction_set() {
        Some(name) => Finding::ok(Code::InstructionSet, format!("The CPU's kernels use {name}.")),
        None => Finding::warn(
            Code::InstructionSet,
            "This processor shows neither AVX2 with FMA nor Neon, so models run slowly on it. In a virtual machine, \
             pass the host's processor through; on an Arm Mac, use the Arm build.",
        ),
    }
}

pub(super) fn models() -> Vec<Finding> {
    let (mut present, mut absent, mut findings) = (Vec::new(), Vec::new(), Vec::new());
    for (name, is_on_disk) in inventory::default_models() {
        match is_on_disk {
            Ok(true) => present.push(name),
            Ok(false) => absent.push(name),
            Err(error) => {
                findings.push(blocked(Code::Models, &format!("The model {}", quoted(name)), &error))
            }
        }
    }
    if !present.is_empty() {
        findings.push(Finding::ok(Code::Models, format!("Models on disk: {}.", listed(present))));
    }
    let lacking = format!("Models not on disk: {}.", listed(&absent));
    findings.extend((!absent.is_empty()).then(|| match inventory::is_offline() {
        false => Finding::info(Code::Models, format!("{lacking} Each is fetched from the hub on first use.")),
        true => Finding::warn(
            Code::Models,
            format!(
                "{lacking} HF_HUB_OFFLINE is set, so a command that needs one is BLOCKED. Run it once without \
                 that, or give --model a folder."
            ),
        ),
    }));
    findings
}

pub(super) fn cache() -> Finding {
    let describe = |root: &Path| -> Result<String> {
        // The folder is made on first use, so what matters is the nearest one that is there.
        let nearest = root.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(nearest).map_err(|error| {
            Error::blocked(error.to_string(), "Set FALSUM_CACHE to a folder that you may write to.")
                .in_file(root)
        })?;
        let files = if root.exists() { folder::files(root, |_| true)? } else { Vec::new() };
        let bytes: u64 =
            files.iter().filter_map(|(_, path)| path.metadata().ok()).map(|file| file.len()).sum();
        Ok(format!("The cache, {}, holds {:.1} MiB.", root.display(), bytes as f64 / MEBIBYTE))
    };
    match cache::root().and_then(|root| describe(&root)) {
        Ok(message) => Finding::ok(Code::Cache, message),
        Err(error) => blocked(Code::Cache, "The cache", &error),
    }
}

pub(super) fn data() -> Vec<Finding> {
    let own =
        std::env::var_os("FALSUM_DATA").filter(|folder| !folder.is_empty() && !Path::new(folder).is_dir());
    let mut findings = Vec::from_iter(own.map(|folder| {
        let message =
            format!("FALSUM_DATA is {}, which is not a folder. Correct it, or unset it.", folder.display());
        Finding::warn(Code::Data, message)
    }));
    let all = catalogue::all();
    let present = all.iter().filter(|set| set.locate().is_some()).count();
    findings.push(match present == all.len() {
        true => Finding::ok(Code::Data, format!("All {present} public data sets are here. `falsum data get NAME` checks one's hashes.")),
        false => Finding::info(
            Code::Data,
            format!(
                "Public data sets here: {present} of {}. `falsum data list` names them, and `falsum data get NAME` \
                 downloads one.",
                all.len()
            ),
        ),
    });
    findings
}
