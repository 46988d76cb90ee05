//! Tests that need a process to themselves.

use std::process::{Command, Output};

const CHILD: &str = "LUMAT_TEST_CHILD";

/// Runs the calling test again in a new process with more `variables`, and gives that process's
/// output. In that process it runs `body` and gives `None`.
pub fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<Output> {
    if std::env::var_os(CHILD).is_some() {
        body();
        return None;
    }
    // The test harness names each thread after its test.
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", &test, "--nocapture"]).env(CHILD, "1").envs(variables.iter().copied());
    Some(child.output().unwrap())
}

/// Asserts that `body` passes [in a child](in_child).
#[track_caller]
pub fn passes_in_child(variables: &[(&str, &str)], body: impl FnOnce()) {
    if let Some(Output { status, stdout, stderr }) = in_child(variables, body) {
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        assert!(status.success() && printed.contains("1 passed"), "{status}:\n{printed}");
    }
}

/// Asserts that `body` passes in a fork of this process, and does not hang. Call it
/// [in a child](passes_in_child), where no other test's thread can hold a lock of the harness.
#[cfg(unix)]
#[track_caller]
pub fn passes_in_fork(body: impl FnOnce()) {
    use std::os::unix::process::ExitStatusExt;
    use std::panic::{AssertUnwindSafe, catch_unwind};

    const SECONDS_OF_A_HANG: u32 = 60;
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(process: i32, status: *mut i32, options: i32) -> i32;
        safe fn alarm(seconds: u32) -> u32;
        safe fn _exit(status: i32) -> !;
    }
    // SAFETY: the child runs `body` alone, and never returns to the caller.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(SECONDS_OF_A_HANG);
        _exit(catch_unwind(AssertUnwindSafe(body)).is_err().into());
    }
    let mut status = 0;
    // SAFETY: the pointer is valid for the call.
    assert!(child > 0 && unsafe { waitpid(child, &mut status, 0) } == child, "cannot fork");
    let status = std::process::ExitStatus::from_raw(status);
    assert!(status.success(), "the fork failed, or hung if this is SIGALRM: {status}");
}
