"""CKG-PointNet++: PointNet++ with CGLU, FastKAN and GConv in its encoder, and Moga and attention in its decoder."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from plantcept_pointnet2 import Abstraction, PointNet2, Widths

from plantcept.nn import Propagation
from plantcept_ckg_pointnet2.decoder import EdgeAttention, MogaPropagation
from plantcept_ckg_pointnet2.encoder import CKAbstraction, GatedAbstraction
from plantcept_ckg_pointnet2.moga import MogaBlock


class CKGPointNet2(PointNet2):
    """With its five switches off, it is `PointNet2`, whose options it also takes.

    The default size is our reconstruction, since the paper leaves many widths open.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "encoder": ([[16, 16, 24]], [[24, 24, 48]], [[32, 32, 64]], [[64, 64, 128]]),
        "decoder": ([32, 32], [64, 48], [64, 64], [64, 64]),
        "members": 8,
        "radius": 2.0,
        "dropout": 0.0,
        "bases": 5,
        "moga_taps": (9, 7, 7),
        "moga_expansion": 2,
        "edges": 6,
    }

    def __init__(
        self,
        in_channels: int,
        cglu: bool = True,
        kan: bool = True,
        gconv: bool = True,
        moga: bool = True,
        edge_attention: bool = True,
        bases: int = 8,
        moga_taps: Sequence[int] = (25, 25, 49),
        moga_expansion: int = 4,
        edges: int = 16,
        **options: Any,
    ) -> None:
        self.cglu, self.kan, self.gconv, self.moga, self.edge_attention = cglu, kan, gconv, moga, edge_attention
        self.bases, self.moga_taps, self.moga_expansion, self.edges = bases, moga_taps, moga_expansion, edges
        super().__init__(in_channels, **options)

    def abstraction(self, level: int, in_channels: int, widths: Widths, radius: float, members: int) -> Abstraction:
        shape = in_channels, widths, radius, members
        if level % 2 == 0 and (self.cglu or self.kan):
            return Abstraction(*shape, partial(CKAbstraction, cglu=self.cglu, kan=self.kan, bases=self.bases))
        if level % 2 == 1 and self.gconv:
            return Abstraction(*shape, GatedAbstraction)
        return super().abstraction(level, *shape)

    def propagation(self, coarse_channels: int, skip_channels: int, widths: Sequence[int]) -> Propagation:
        attention = EdgeAttention(coarse_channels + skip_channels, self.edges) if self.edge_attention else None
        moga = MogaBlock(widths[-1], self.moga_taps, self.moga_expansion) if self.moga else None
        return MogaPropagation(coarse_channels, skip_channels, widths, attention, moga)
