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
    let mut left = std::fs::read_dir(user.path("")).unwrap().map(|it| it.unwrap().file_name());
    assert!(!left.any(|name| name.to_string_lossy().starts_with("lastword")));
    assert!(!user.path("state/lastword").exists());
}
