"""What Dwell says of the machine is what a collection then finds."""

import re


def findings(text):
    return {
        subject: answer == "yes" for answer, subject in re.findall(r"^(yes|no) +(.*)$", text, re.M)
    }


def answer_on(text, topic):
    (answer,) = [answer for subject, answer in findings(text).items() if topic in subject]
    return answer


def test_doctor_agrees_with_the_kernels_setting(user):
    with open("/proc/sys/kernel/perf_event_paranoid") as setting:
        paranoid = int(setting.read())
    text = user.dwell("doctor").stdout
    assert answer_on(text, "kernel's timer") and answer_on(text, "Waits")
    assert answer_on(text, "kernel's functions") == (paranoid <= 1)
    assert answer_on(text, "whole machine") == (paranoid <= 0)
    assert ("perf_event_paranoid=1" in text) == (paranoid > 1)


def test_doctor_names_the_remedy_for_refused_perf_events(user):
    text = user.run(user.build("no_perf_events.c"), "dwell", "doctor", status=None).stdout
    assert not answer_on(text, "kernel's timer") and "seccomp" in text


def test_doctor_misses_the_agent(user):
    for name in "dwell", "libdwell-sampler.so":
        user.run("cp", user.tools / name, ".")
    text = user.run("./dwell", "doctor").stdout
    assert answer_on(text, "in-process") and not answer_on(text, "Waits")
    assert "libdwell-" in text


def test_feedback_lists_what_it_holds(user):
    user.collect("sleep", "5", options=["--duration", "0.05"])
    message = user.dwell("feedback").stderr
    (bundle,) = user.folder.glob("dwell-feedback-*")
    text = bundle.read_text()
    assert re.findall(r"^== (.*)", text, re.M) == re.findall(r"^  - (.*)", message, re.M)
    assert findings(text) and "SIGTERM" in text and "Nothing was sent" in message
