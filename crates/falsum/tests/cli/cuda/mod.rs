//! One binary on machines that lack one or another part of CUDA. `make gpu-check` tries a machine that has all.

#![cfg(target_os = "linux")]

use std::process::Command;

use falsum_models::inventory;

use crate::embed::{EMBED, matrix, scratch};
use crate::support::{Ran, Scratch};

/// `CUDA_ERROR_NO_DEVICE`.
const NO_CARD: u32 = 100;

/// Hides the machine's own libraries behind a driver with these answers, which is no cuBLASLt or NVRTC.
fn install_driver(scratch: &Scratch, cuda: u32, status: u32, capability: u32) {
    scratch.write("lib/driver.c", include_str!("driver.c"));
    let flags = format!(
        "-shared -fPIC -DCUDA={cuda} -DSTATUS={status} -DCAPABILITY={capability} driver.c -o libcuda.so.1"
    );
    let built = Command::new("cc").args(flags.split(' ')).current_dir(scratch.path("lib")).status();
    assert!(built.unwrap().success());
    for name in ["libcuda.so", "libcublasLt.so.13", "libnvrtc.so.13"] {
        std::os::unix::fs::symlink("libcuda.so.1", scratch.path("lib").join(name)).unwrap();
    }
}

/// `auto` gives the CPU's result and the cause, `cuda` is BLOCKED, and `doctor` says the same at this level.
fn assert_falls_back(scratch: &Scratch, cause: &str, remedy: &str, level: &str) {
    let run = |line: &str| {
        Ran::of(scratch.command().env("LD_LIBRARY_PATH", scratch.path("lib")).args(line.split(' ')))
    };
    let embed = |flags: &str| run(&format!("{EMBED} --model tiny --no-cache {flags}"));
    embed("--device cpu").exits(0);
    let on_cpu = matrix(scratch);
    for flags in ["--device auto", "--precision f16"] {
        let model = &embed(flags).exits(0).json()["model"];
        assert_eq!([&model["device"], &model["precision"]], ["cpu", "f32"]);
        assert!(model["device_reason"].as_str().unwrap().contains(cause), "{model}");
        assert_eq!(matrix(scratch), on_cpu);
    }
    let line = "embed rows.csv --text body -o out.npy --model tiny";
    run(line).exits(0).prints(cause);
    run(&format!("{line} --device cuda")).is_refused(&["BLOCKED", cause, remedy]);

    let report = run("doctor --json").json();
    let findings = report["findings"].as_array().unwrap();
    let finding = findings.iter().find(|finding| finding["code"] == "device").unwrap();
    let message = finding["message"].as_str().unwrap();
    assert_eq!(finding["level"], level);
    assert!(message.contains(cause) && message.contains(remedy) == (level == "WARN"), "{message}");
}

#[test]
fn nothing_of_nvidia_s_is_needed_to_start() {
    let linked = Command::new("ldd").arg(env!("CARGO_BIN_EXE_falsum")).output().unwrap().stdout;
    let linked = String::from_utf8(linked).unwrap();
    assert!(linked.contains("libc.so") && !linked.contains("libcu") && !linked.contains("libnv"), "{linked}");
    if !inventory::has_driver() {
        assert_falls_back(&scratch(), "no NVIDIA driver is installed", "580 or later", "OK");
    }
}

#[test]
fn whatever_is_missing_is_named_and_the_cpu_does_the_work() {
    for (cuda, status, capability, cause, remedy) in [
        (12_080, 0, 86, "driver is for CUDA 12.8", "580 or later"),
        (13_000, NO_CARD, 86, "no CUDA card answers (CUDA_ERROR_NO_DEVICE)", "CUDA_VISIBLE_DEVICES"),
        (13_000, 0, 70, "the Mock 100 has compute capability 7.0", "--device cpu"),
        (13_010, 0, 75, "`libcublasLt.so.13`, `libnvrtc.so.13` can't be loaded", "`cuda` extra"),
    ] {
        let scratch = scratch();
        install_driver(&scratch, cuda, status, capability);
        assert_falls_back(&scratch, cause, remedy, "WARN");
    }
}
