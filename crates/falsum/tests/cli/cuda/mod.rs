//! One binary on machines with one or another part of CUDA. `make gpu-check` tries a machine that has all.

#![cfg(target_os = "linux")]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use falsum_models::inventory;
use falsum_models::synthetic::{self, Shape};
use falsum_testkit::{assert_close, skip};

use crate::embed::{EMBED, matrix, scratch};
use crate::support::{Ran, Scratch};

const LIBRARY: &str = "libfalsum_cuda.so";
const FAMILIES: [&str; 6] = ["bert", "roberta", "mpnet", "deberta-v2", "modernbert", "qwen3"];

/// Hides the machine's own libraries behind `driver.c`, compiled with these flags.
fn install_driver(scratch: &Scratch, flags: &str) {
    scratch.write("lib/driver.c", include_str!("driver.c"));
    let line = format!("-shared -fPIC driver.c -o libcuda.so.1 {flags}");
    let built = Command::new("cc").args(line.split_whitespace()).current_dir(scratch.path("lib")).status();
    assert!(built.unwrap().success());
    for name in ["libcublas.so.13", "libcurand.so.10", LIBRARY] {
        symlink("libcuda.so.1", scratch.path("lib").join(name)).unwrap();
    }
}

/// A machine with that driver, and with a library from the build's folder as ours.
fn machine_with(library: &str, flags: &str) -> Option<Scratch> {
    let (scratch, built) = (scratch(), Path::new(env!("CARGO_BIN_EXE_falsum")).with_file_name(library));
    if !built.exists() {
        skip(format_args!("it needs {library}, which `make test` builds"));
        return None;
    }
    install_driver(&scratch, flags);
    std::fs::remove_file(scratch.path("lib").join(LIBRARY)).unwrap();
    symlink(built, scratch.path("lib").join(LIBRARY)).unwrap();
    Some(scratch)
}

fn run(scratch: &Scratch, line: &str) -> Ran {
    Ran::of(scratch.command().env("LD_LIBRARY_PATH", scratch.path("lib")).args(line.split(' ')))
}

/// Saves a small model of each family, under its name.
fn save_families(scratch: &Scratch) {
    for model_type in FAMILIES {
        let shape = Shape { model_type, hidden: 24, heads: 2, layers: 2, ..synthetic::EMBEDDER };
        shape.save(&scratch.path(model_type), 1).unwrap();
    }
}

/// `auto` gives the CPU's result and the cause, `cuda` is BLOCKED, and `doctor` says the same at this level.
fn assert_falls_back(scratch: &Scratch, cause: &str, remedy: &str, level: &str) {
    let embed = |flags: &str| run(scratch, &format!("{EMBED} --model tiny --no-cache {flags}"));
    embed("--device cpu").exits(0);
    let on_cpu = matrix(scratch);
    for flags in ["--device auto", "--precision f16"] {
        let model = &embed(flags).exits(0).json()["model"];
        assert_eq!([&model["device"], &model["precision"]], ["cpu", "f32"]);
        assert!(model["device_reason"].as_str().unwrap().contains(cause), "{model}");
        assert_eq!(matrix(scratch), on_cpu);
    }
    let line = "embed rows.csv --text body -o out.npy --model tiny";
    run(scratch, line).exits(0).prints(cause);
    run(scratch, &format!("{line} --device cuda")).is_refused(&["BLOCKED", cause, remedy]);

    let report = run(scratch, "doctor --json").json();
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
    for (flags, cause, remedy) in [
        ("-DCUDA=12080", "driver is for CUDA 12.8", "580 or later"),
        ("-DSTARTING=NO_DEVICE", "no CUDA card answers (CUDA_ERROR_NO_DEVICE)", "CUDA_VISIBLE_DEVICES"),
        ("-DCAPABILITY=70", "the Mock 100 has compute capability 7.0", "--device cpu"),
        ("-DONLY_DRIVER", "`libcublas.so.13`, `libcurand.so.10` can't be loaded", "`cuda` extra"),
        ("-DCAPABILITY=75", "undefined symbol: FALSUM_CUDA_1", "`make cuda`"),
    ] {
        let scratch = scratch();
        install_driver(&scratch, flags);
        assert_falls_back(&scratch, cause, remedy, "WARN");
    }
}

#[test]
fn a_card_that_is_full_or_compiles_nothing_leaves_the_work_to_the_cpu() {
    for (flags, cause, remedy) in [
        ("-DMEMORY=0", "too little free memory", "Close other programs"),
        ("-DCOMPILING=NO_COMPILER", "CUDA_ERROR_JIT_COMPILER_NOT_FOUND", "--device cpu"),
    ] {
        let Some(scratch) = machine_with(LIBRARY, flags) else { return };
        assert_falls_back(&scratch, cause, remedy, "WARN");
    }
}

#[test]
fn a_card_that_is_lost_doesn_t_end_the_process() {
    let Some(scratch) = machine_with(LIBRARY, "-DFINISHING=LOST") else { return };
    assert_eq!(run(&scratch, &format!("{EMBED} --model tiny")).exits(0).json()["model"]["device"], "cpu");
}

/// To get as far as the comparison, Candle's CUDA back end must accept every operation and find its kernel.
#[test]
fn every_family_runs_on_candle_s_kernels_and_is_refused_where_they_compute_nothing() {
    let Some(scratch) = machine_with(LIBRARY, "") else { return };
    run(&scratch, "doctor").prints("first visible CUDA card: Mock 100");
    save_families(&scratch);
    for (family, precision) in
        FAMILIES.iter().flat_map(|family| ["f32", "f16", "bf16"].map(|each| (family, each)))
    {
        let report =
            run(&scratch, &format!("{EMBED} --model {family} --precision {precision}")).exits(0).json();
        let cause = format!("in {precision}, the card's result for a test input is 100.00% off the CPU's");
        assert_eq!([&report["model"]["device"], &report["model"]["device_reason"]], ["cpu", &cause]);
    }
}

#[test]
fn a_card_that_agrees_with_the_cpu_is_used() {
    let Some(scratch) = machine_with("examples/libstand_in_card.so", "") else { return };
    save_families(&scratch);
    for family in FAMILIES {
        run(&scratch, &format!("{EMBED} --model {family} --device cpu")).exits(0);
        let on_cpu = matrix(&scratch);
        for (precision, tolerance) in [("f32", 1e-5), ("f16", 1e-2)] {
            let line = format!("{EMBED} --model {family} --precision {precision}");
            let report = run(&scratch, &line).exits(0).json();
            let used = ["device", "device_reason", "precision"].map(|field| &report["model"][field]);
            assert_eq!(used, ["cuda", "Mock 100", precision]);
            let on_card = matrix(&scratch);
            assert_eq!(on_card.len(), on_cpu.len());
            on_card.iter().zip(&on_cpu).for_each(|(&a, &b)| assert_close(a.into(), b.into(), tolerance));
        }
    }
}
