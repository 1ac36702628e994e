"""The messages to and from a worker, whose format runtime/worker/channel.h describes."""

import json
import os
import socket
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from ._tensors import Tensor

_ALIGNMENT = 64
_PACKET_BYTES = 8


class Reply(NamedTuple):
    fields: dict[str, Any]
    outputs: dict[str, Tensor]
    texts: dict[str, bytes]


def send(channel: socket.socket, fields: Mapping[str, Any], inputs: Mapping[str, Tensor]) -> None:
    with open(os.memfd_create("tensorvp"), "wb", buffering=0) as file:
        offset, listed = 0, []
        for name, tensor in inputs.items():
            shape = tensor.data.shape
            listed.append({"name": name, "type": tensor.type, "shape": shape, "offset": offset})
            _write(file.fileno(), tensor.memory(), offset)
            offset += -(-tensor.data.nbytes // _ALIGNMENT) * _ALIGNMENT
        _write(file.fileno(), memoryview(json.dumps({**fields, "inputs": listed}).encode()), offset)
        # socket.send_fds() would drop the flag, and a dead worker could then end this process.
        rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, file.fileno().to_bytes(4, sys.byteorder)
        packet = offset.to_bytes(_PACKET_BYTES, sys.byteorder)
        channel.sendmsg([packet], [rights], socket.MSG_NOSIGNAL)


def receive(channel: socket.socket) -> Reply:
    """Copies the reply out of shared memory, so that a result holds no descriptor or mapping."""
    packet, rights, _, _ = channel.recvmsg(
        _PACKET_BYTES, socket.CMSG_LEN(4), socket.MSG_CMSG_CLOEXEC
    )
    if not packet:
        raise ConnectionResetError
    if not rights:
        raise OSError("this process has too many open files to take a reply")
    file = int.from_bytes(rights[0][2], sys.byteorder)
    try:
        offset = int.from_bytes(packet, sys.byteorder)
        fields = json.loads(os.pread(file, os.fstat(file).st_size - offset, offset))
        outputs = {}
        for entry in fields.pop("outputs", ()):
            tensor = outputs[entry["name"]] = Tensor.empty(entry["type"], entry["shape"])
            _read(file, tensor.memory(), entry["offset"])
        places = fields.pop("texts", {})
        texts = {name: os.pread(file, at["size"], at["offset"]) for name, at in places.items()}
        return Reply(fields, outputs, texts)
    finally:
        os.close(file)


# One system call moves at most 2 GiB.
def _write(file: int, data: memoryview, offset: int) -> None:
    done = 0
    while done < len(data):
        done += os.pwrite(file, data[done:], offset + done)


def _read(file: int, data: memoryview, offset: int) -> None:
    done = 0
    while done < len(data):
        count = os.preadv(file, [data[done:]], offset + done)
        if count == 0:
            raise EOFError("a reply ends inside a tensor")
        done += count
