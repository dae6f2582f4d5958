"""JSNet, which segments classes and instances jointly (Zhao and Tao 2020)."""

from plantcept_jsnet.backbone import JSNet
from plantcept_jsnet.head import EmbeddingHead
from plantcept_jsnet.mean_shift import EmbeddingMeanShift

__all__ = ["EmbeddingHead", "EmbeddingMeanShift", "JSNet"]
