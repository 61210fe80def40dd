"""The service's requests and answers."""

from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field

from docsort.common.defaults import TOP_PHRASES
from docsort.data.extract.document import FAILURES
from docsort.data.labels import Label
from docsort.models.policy import Status

MAX_TEXTS = 10_000


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)
    texts: Annotated[list[str], Field(max_length=MAX_TEXTS, examples=[["I was charged twice"]])]


class Files(BaseModel):
    model_config = ConfigDict(extra="forbid")
    file: list[UploadFile]


class PredictOptions(BaseModel):
    top: Annotated[int, Field(ge=0, le=100)] = 0
    min_confidence: Annotated[float | None, Field(ge=0, le=1)] = None
    max_novelty: Annotated[float | None, Field(ge=0, le=1)] = None


class ExplainOptions(BaseModel):
    label: Label | None = None
    top: Annotated[int, Field(ge=1, le=100)] = TOP_PHRASES


class PredictRequest(PredictOptions, Texts): ...


class ExplainRequest(ExplainOptions, Texts): ...


class PredictUpload(PredictOptions, Files): ...


class ExplainUpload(ExplainOptions, Files): ...


class Prediction(BaseModel):
    label: Label | list[Label] | None
    confidence: float | None
    status: Status
    novelty: float | None
    top: list[dict[str, Label]] | None = None


class FilePrediction(Prediction):
    path: str
    status: Status | Literal[tuple(FAILURES)]  # type: ignore
