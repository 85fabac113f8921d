"""Exam day, against `sentinel-failover serve`. See docs/load-tools.md."""

import random

from locust import FastHttpUser, between, events, task

EXAM = "/exams/demo"
QUESTIONS = 100
ARRIVAL_SECONDS = 60


@events.init_command_line_parser.add_listener
def set_defaults(parser):
    """Left alone, Locust runs for ever and listens on every interface, with no password."""
    parser.set_defaults(
        num_users=500,
        run_time="2m",
        autostart=True,
        autoquit=1,
        expect_workers_max_wait=120,
        web_host="127.0.0.1",
        master_bind_host="127.0.0.1",
    )


@events.init.add_listener
def arrive_within_a_minute(environment, **_):
    """Sooner in a short run: a master whose time is up while students still arrive never quits."""
    options = environment.parsed_options
    seconds = min(ARRIVAL_SECONDS, options.run_time / 2) if options.run_time else ARRIVAL_SECONDS
    options.spawn_rate = options.spawn_rate or options.num_users / seconds


class Student(FastHttpUser):
    """Answers in order, sends an answer again until it gets a 200, and notices if one is lost."""

    host = "http://127.0.0.1:3000"
    wait_time = between(5, 20)
    connection_timeout = network_timeout = 10

    def on_start(self):
        self.answered = 0
        # An answer that failed may have been saved all the same.
        self.unsure = False
        self.session = None
        while self.session is None:
            self.start_session()
            self.wait()

    def start_session(self):
        reply = self.client.post(f"{EXAM}/sessions")
        if reply.status_code == 201:
            self.session = f"/sessions/{reply.json()['session_id']}"

    @task(1)
    def read_exam(self):
        self.client.get(EXAM)

    @task(5)
    def fetch_next(self):
        path = f"{self.session}/next"
        with self.client.get(path, name="/sessions/{id}/next", catch_response=True) as reply:
            if reply.status_code != 200:
                return
            saved = (reply.json()["question"] or QUESTIONS + 1) - 1
            if saved < self.answered:
                reply.failure("an acknowledged answer was lost")
            elif saved > self.answered + self.unsure:
                reply.failure("a question was skipped")

    @task(5)
    def submit(self):
        if self.answered == QUESTIONS:
            return self.fetch_next()
        answer = {"question": self.answered + 1, "choice": random.randint(1, 4)}
        path = f"{self.session}/answers"
        reply = self.client.post(path, name="/sessions/{id}/answers", json=answer)
        self.unsure = reply.status_code != 200
        if not self.unsure:
            self.answered += 1
