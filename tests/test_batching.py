import asyncio

import httpx
import pytest

from docsort.serving import service
from docsort.serving.batching import MAX_CHARACTERS, Batcher


def send_together(requests, cancelled=()):
    """The answers to (options, texts) pairs that arrive at once, and the batches that were made."""
    batches = []

    @Batcher
    async def shout(options, texts):
        batches.append(texts)
        await asyncio.sleep(0)
        if options == "bad":
            raise MemoryError
        return [options + text.upper() for text in texts]

    async def main():
        tasks = [asyncio.create_task(shout(*request)) for request in requests]
        await asyncio.sleep(0)
        for number in cancelled:
            tasks[number].cancel()
        return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(main()), batches


def test_requests_with_the_same_options_share_a_batch():
    answers, batches = send_together([("", ["a", "b"]), ("!", ["c"]), ("", []), ("", ["d"])])
    assert answers == [["A", "B"], ["!C"], [], ["D"]]
    assert batches == [["a", "b", "d"], ["c"]]


def test_a_batch_is_bounded():
    answers, batches = send_together([("", ["a" * (MAX_CHARACTERS // 3)])] * 5)
    assert (list(map(len, answers)), list(map(len, batches))) == ([1] * 5, [2, 2, 1])


def test_a_failure_or_a_client_that_left_costs_no_other_answer():
    requests = [("bad", ["a"]), ("", ["b"]), ("", ["c"])]
    (failed, left, answered), _ = send_together(requests, cancelled=[1])
    assert (type(failed), type(left), answered) == (MemoryError, asyncio.CancelledError, ["C"])


@pytest.mark.parametrize("costly", [False, True])
def test_the_service_answers_alike_together_and_alone(trained, tickets, monkeypatch, costly):
    classifier, sizes, predict = trained("nbsvm").classifier_, [], service.prediction_rows

    def counted(classifier, texts, top):
        sizes.append(len(texts))
        return predict(classifier, texts, top)

    monkeypatch.setattr(service, "prediction_rows", counted)
    monkeypatch.setattr(service, "_is_quick", lambda _: not costly)
    options = {}, {"top": 2}, {"min_confidence": 0.999}
    bodies = [{"texts": [text], **options[i % 3]} for i, text in enumerate(tickets[0][-12:])]

    async def main():
        transport = httpx.ASGITransport(service.create_app(classifier))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            together = await asyncio.gather(*(client.post("/predict", json=b) for b in bodies))
            return together, [await client.post("/predict", json=body) for body in bodies]

    together, alone = asyncio.run(main())
    assert [answer.json() for answer in together] == [answer.json() for answer in alone]
    assert sizes == [4] * 3 + [1] * 12
