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
