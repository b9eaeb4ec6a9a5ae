use crate::support::User;

#[test]
fn it_tells_its_seven_stories_and_leaves_nothing() {
    let user = User::new();
    let ended = user.call(&["tour"]).exits(0);
    let results: Vec<_> = ended.out.lines().filter_map(|it| it.strip_prefix("   => ")).collect();
    let expected = [
        "Interrupted after",
        "Failed after",
        "Couldn't confirm",
        "Failed after",
        "message: queued, hold: stopped",
        "message: delivered",
        "Worked for",
        "Worked for",
        "digest: worker reported (done)",
        "Working",
        "Worked for",
        "Failed after",
        "Worked for",
    ];
    assert_eq!(results.len(), expected.len(), "{ended:?}");
    assert!(results.iter().zip(expected).all(|(it, start)| it.starts_with(start)), "{ended:?}");
    user.assert_no_process_is_left();
    // On macOS each test's home begins with a state folder.
    let is_given = |path: &std::path::Path| {
        cfg!(target_os = "macos") && (path.ends_with("Library") || path.ends_with("state"))
    };
    let mut left = std::fs::read_dir(user.path("")).unwrap().map(|it| it.unwrap().path());
    assert!(left.all(|path| path.is_file() || is_given(&path)));
    assert!(!user.path("state/lastword").exists());
}
