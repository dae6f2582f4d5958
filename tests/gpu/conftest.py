"""A stand-in for a GPU. Its tensors take the code paths of one and obey its rules, while the CPU does their sums."""

from collections import Counter

import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing

aten = torch.ops.aten
ELSEWHERE = torch.device("meta", 0)  # a device that every build of torch knows
TAKE_HOST_INDICES = aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_
WAIT = aten._local_scalar_dense, aten.nonzero, aten.bincount, aten._unique2, aten.masked_select, aten.equal


class Remote(torch.Tensor):
    @staticmethod
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        remote = torch.Tensor._make_wrapper_subclass(cls, values.shape, **layout, device=ELSEWHERE)
        remote.held = values
        return remote

    @classmethod
    def __torch_dispatch__(cls, operation, *_):
        raise RuntimeError(f"{operation} was called after the stand-in had gone")

    def tolist(self):
        return self.cpu().tolist()


def mapped(change, values):
    if isinstance(values, list | tuple):
        return type(values)([mapped(change, each) for each in values])
    return change(values) if isinstance(values, torch.Tensor) else values


def held(tensor):
    return tensor.held if isinstance(tensor, Remote) else tensor


class StandIn(TorchDispatchMode):
    """`waits` counts the operations during which a host would wait for its GPU."""

    def __init__(self):
        super().__init__()
        self.waits = Counter()

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        keywords, name, tensors = keywords or {}, operation.overloadpacket, []
        mapped(tensors.append, (*arguments, *keywords.values()))
        reads_remote = any(isinstance(each, Remote) for each in tensors)
        target = arguments[0].device if name is aten.copy_ else keywords.get("device")
        gives_remote = reads_remote if target is None else target.type == ELSEWHERE.type
        if not (reads_remote or gives_remote):
            return operation(*arguments, **keywords)
        if name in (aten._to_copy, aten.copy_):
            is_upload = not isinstance(arguments[name is aten.copy_], Remote)
            self._note(name, not gives_remote or (is_upload and not keywords.get("non_blocking")))
        else:
            indices = [each for each in arguments[1] if each is not None] if name in TAKE_HOST_INDICES else []
            strays = [each for each in tensors if each.is_cpu and each.ndim and not any(each is i for i in indices)]
            if strays or (indices and arguments[0].is_cpu):
                raise RuntimeError(f"{operation} has tensors on two devices")
            is_unsized = operation is aten.repeat_interleave.Tensor and "output_size" not in keywords
            self._note(name, name in WAIT or is_unsized or any(each.dtype == torch.bool for each in indices))
        options = {
            key: torch.device("cpu") if key == "device" else mapped(held, each) for key, each in keywords.items()
        }
        out = operation(*mapped(held, arguments), **options)
        if not gives_remote:
            return arguments[0] if name is aten.copy_ else out
        out = mapped(Remote, out)
        return return_and_correct_aliasing(operation, arguments, keywords, out) if operation._schema.is_mutable else out

    def _note(self, name, waits):
        if waits:
            self.waits[name.__name__] += 1


class FromLists(TorchFunctionMode):
    """torch makes a tensor of a list behind the back of a dispatch mode."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = keywords or {}
        if function is torch.Tensor.new_tensor and isinstance(arguments[0], Remote):
            return torch.tensor(arguments[1], **{"dtype": arguments[0].dtype} | keywords).to(ELSEWHERE)
        if function in (torch.tensor, torch.as_tensor) and keywords.get("device") == ELSEWHERE:
            return function(*arguments, **keywords | {"device": "cpu"}).to(ELSEWHERE)
        if function is torch.Tensor.__getitem__ and isinstance(arguments[0], Remote):
            index = arguments[1] if isinstance(arguments[1], tuple) else arguments[1:]
            return function(arguments[0], tuple(torch.tensor(i) if isinstance(i, list) else i for i in index))
        return function(*arguments, **keywords)


@pytest.fixture
def stand_in():
    with FromLists(), StandIn() as mode:
        mode.device = ELSEWHERE
        yield mode


@pytest.fixture
def gpu(request):
    """A real one if there is one, and else the stand-in."""
    return torch.device("cuda", 0) if torch.cuda.is_available() else request.getfixturevalue("stand_in").device
