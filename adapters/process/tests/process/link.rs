use std::thread;
use std::time::Instant;

use lastword_core::Found;
use lastword_process::{EndCause, Identity, Link, Output, Waker};
use tempfile::tempdir;

use crate::shell::{shell, spawn};
use crate::support::{line, next, next_line, process, rest, wait_until};

#[test]
fn lines_are_numbered_and_the_exit_comes_last() {
    let mut link = spawn(r"read x; echo $x; echo oh >&2; printf '\377\nno end'; exit 3", ".");
    link.write("hello");
    let all: Vec<_> = (0..5).map(|_| link.next(None).unwrap()).collect();
    assert_eq!(Vec::from_iter(all.iter().map(|received| received.number)), [1, 2, 3, 4, 5]);

    let outputs = Vec::from_iter(all.into_iter().map(|received| received.output));
    let expected =
        [line("hello"), line("\u{fffd}"), line("no end"), Output::Ending(EndCause::Exited)];
    assert_eq!(outputs[..4], expected);
    let Output::Gone(exit) = &outputs[4] else { panic!("{outputs:?}") };
    assert_eq!((exit.code, exit.signal), (Some(3), None));
    assert_eq!((&*exit.status, &*exit.last_errors), ("exit status: 3", "oh"));
    link.end();
    assert_eq!(link.next(Some(Instant::now())), None);
}

#[test]
fn ending_divides_what_was_written_from_what_answers_the_signal() {
    let folder = tempdir().unwrap();
    let script = "trap 'echo answer; exit' TERM; echo verdict; : >written; while :; do :; done";
    let mut link = spawn(script, &folder);
    wait_until(|| folder.path().join("written").exists());
    link.end();
    link.end();
    let expected = [line("verdict"), Output::Ending(EndCause::Asked), line("answer")];
    assert_eq!(rest(&mut link).0, expected);
}

#[test]
fn an_exit_that_came_before_the_request_is_the_cause() {
    let mut link = spawn("echo bye", ".");
    wait_until(|| link.identity().probe() == Found::Absent);
    link.end();
    assert_eq!(rest(&mut link).0, [line("bye"), Output::Ending(EndCause::Exited)]);
}

#[test]
fn an_exit_is_noticed_while_a_grandchild_holds_the_output() {
    let mut link = spawn("sleep 600 & echo $!; read x", ".");
    let grandchild = process(&next_line(&mut link));
    link.write("");
    assert_eq!(rest(&mut link).0, [Output::Ending(EndCause::Exited)]);
    assert_eq!(grandchild.probe(), Found::Absent);
}

#[test]
fn an_agent_that_closes_its_output_is_ended() {
    let (outputs, exit) = rest(&mut spawn("exec sleep 600 >&-", "."));
    assert_eq!((outputs, exit.signal), (vec![Output::Ending(EndCause::OutputClosed)], Some(15)));
}

#[test]
#[cfg(target_os = "linux")]
fn the_family_is_found_by_mark_group_and_descent_and_is_killed_after_the_grace() {
    let script = r"trap '' TERM
        (setsid sh -c 'echo $$; exec sleep 600' &)
        (env -i sh -c 'echo $$; exec sleep 600' &)
        env -i setsid sh -c 'echo $$; exec sleep 600' &
        echo; wait";
    let mut link = spawn(script, ".");
    let lines: Vec<_> = (0..4).map(|_| next_line(&mut link)).collect();
    let family: Vec<_> =
        lines.iter().filter(|pid| !pid.is_empty()).map(|pid| process(pid)).collect();
    link.end();
    assert_eq!(rest(&mut link).1.signal, Some(9));
    assert_eq!(Vec::from_iter(family.iter().map(Identity::probe)), [Found::Absent; 3]);
}

#[test]
fn dropping_a_link_ends_its_family() {
    let mut link = spawn("sleep 600 & echo $!; wait", ".");
    let family = [process(&next_line(&mut link)), link.identity().clone()];
    drop(link);
    assert_eq!(family.map(|member| member.probe()), [Found::Absent; 2]);
}

#[test]
fn a_write_does_not_wait_for_the_agent() {
    let folder = tempdir().unwrap();
    let mut link = spawn("until [ -e go ]; do sleep 0.01; done; exec cat", &folder);
    let long = "x".repeat(1 << 20);
    link.write(&long);
    std::fs::write(folder.path().join("go"), "").unwrap();
    assert!(next_line(&mut link) == long);
}

#[test]
fn an_agent_that_never_pauses_can_be_ended() {
    let mut link = spawn("yes errors >&2 & exec yes", ".");
    assert_eq!(next(&mut link), line("y"));
    link.end();
    let (outputs, exit) = rest(&mut link);
    assert!(outputs.contains(&Output::Ending(EndCause::Asked)));
    assert!(exit.last_errors.len() <= 2048);
}

#[test]
fn written_lines_come_before_a_past_deadline_which_leaves_the_wake_pending() {
    let (folder, waker) = (tempdir().unwrap(), Waker::new().unwrap());
    let command = shell("echo one; : >written; exec cat", &folder);
    let mut link = Link::spawn(command, Identity::for_agent(None), None, waker.clone()).unwrap();
    wait_until(|| folder.path().join("written").exists());
    waker.wake();
    let past = Some(Instant::now());
    assert_eq!(link.next(past).unwrap().output, line("one"));
    assert_eq!(link.next(past), None);
    assert_eq!(link.next(None), None);

    // That call took the wake, so this one waits for the agent.
    link.write("two");
    assert_eq!(link.next(None).unwrap().output, line("two"));
}

#[test]
fn a_wake_reaches_a_wait_that_comes_before_or_after_it() {
    let waker = Waker::new().unwrap();
    waker.wait(Some(Instant::now()));
    waker.wake();
    waker.wait(None);

    let waiting = thread::spawn({
        let waker = waker.clone();
        move || waker.wait(None)
    });
    waker.wake();
    wait_until(|| waiting.is_finished());
}

#[test]
fn an_agent_leads_a_session_of_its_own_and_so_has_no_terminal() {
    let mut link = spawn("echo $$; read x", ".");
    let pid = rustix::process::Pid::from_raw(next_line(&mut link).parse().unwrap());
    assert_eq!(rustix::process::getsid(pid).ok(), pid);
}

#[test]
fn an_agent_at_rest_gets_longer_to_exit() {
    let script = "trap 'sleep 3; exit 0' TERM; echo ready; while :; do sleep 0.1; done";
    for is_at_rest in [false, true] {
        let mut link = spawn(script, ".");
        next_line(&mut link);
        if is_at_rest {
            link.end_at_rest()
        } else {
            link.end()
        }
        let (_, exit) = rest(&mut link);
        assert_eq!((exit.code == Some(0), exit.was_killed), (is_at_rest, !is_at_rest));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_survey_names_strangers_and_nobody_of_the_family() {
    let script = "sleep 60 & echo $!; (setsid sleep 60 & echo $!); echo $$; wait";
    let mut links = [spawn(script, "."), spawn(script, ".")];
    let [own, other] =
        links.each_mut().map(|link| [(); 3].map(|()| next_line(link).parse().unwrap()));
    let strangers = lastword_process::Survey::default().strangers_to(links[0].identity());
    assert!(
        other.iter().all(|pid| strangers.contains(pid))
            && !own.iter().any(|pid| strangers.contains(pid))
    );

    let members = [own, other].map(|pids| pids.map(|pid: u32| process(&pid.to_string())));
    links[0].pass_over(strangers);
    links[0].end();
    rest(&mut links[0]);
    assert_eq!(
        members.map(|all| all.map(|it| it.probe() == Found::Absent)),
        [[true; 3], [false; 3]]
    );
}
