"""Run the package's servers on the loopback address."""

import contextlib
import http.client
import json
import threading
import time
from types import SimpleNamespace

from hf_fewshot_ner.data.corpus import Corpus
from hf_fewshot_ner.labelling.answers import AnswerFile
from hf_fewshot_ner.labelling.desk import Desk
from hf_fewshot_ner.labelling.passages import draw_passages
from hf_fewshot_ner.models.text_types import type_definitions
from hf_fewshot_ner.web.app import listen, new_server
from hf_fewshot_ner.web.labelling_app import Labelling, labelling_app


@contextlib.contextmanager
def running(app):
    listener, url = listen("127.0.0.1", 0)
    server = new_server(app)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield url
    finally:
        server.should_exit = True
        thread.join()


def call(url, method, path, body=None, **headers):
    connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=60)
    content = body if body is None or not isinstance(body, dict | list) else json.dumps(body)
    headers = {
        name.replace("_", "-"): value for name, value in ({"Content_Type": "application/json"} | headers).items()
    }
    with contextlib.closing(connection):
        connection.request(method, path, content, headers)
        response = connection.getresponse()
        return SimpleNamespace(status=response.status, json=json.loads(response.read()))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def labelling(base, texts, output, types, *, learns=True, is_nested=False):
    """Without `learns`, the test takes the learner's steps itself."""
    from hf_fewshot_ner.labelling.learner import Learner

    desk = Desk(AnswerFile(output), draw_passages(Corpus([texts]).documents(), 0), type_definitions(types))
    learner = Learner(desk, base)
    is_done = threading.Event()
    thread = threading.Thread(target=learner.run if learns else id, args=(is_done.is_set,), daemon=True)
    with running(labelling_app(Labelling(desk, output.with_name("tagger"), is_nested, learner), "127.0.0.1")) as url:
        thread.start()
        try:
            yield SimpleNamespace(url=url, desk=desk, learner=learner)
        finally:
            is_done.set()
            thread.join()
