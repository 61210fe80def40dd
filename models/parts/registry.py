"""Every kind of part that a model file can hold."""

from docsort.models.parts.base import Part
from docsort.models.parts.cnn.part import CnnPart
from docsort.models.parts.encoder.part import EncoderPart
from docsort.models.parts.linear.part import LinearPart

PARTS: dict[str, type[Part]] = {
    LinearPart.kind: LinearPart,
    CnnPart.kind: CnnPart,
    EncoderPart.kind: EncoderPart,
}
