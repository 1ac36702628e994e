"""What a session keeps of a PyTorch module and its arguments."""

import types

import pytest
import tensorvp

torch = pytest.importorskip("torch")


class Scaled(torch.nn.Module):
    def __init__(self, on_export=lambda: None):
        super().__init__()
        self.weight, self.on_export = torch.nn.Parameter(torch.ones(1)), on_export

    def forward(self, x, y, scale=1.0, *, settings=None):
        self.on_export()
        return (x * self.weight + y) * scale * (settings.k if settings else 1)


@pytest.fixture
def session():
    with tensorvp.Session() as session:
        yield session


def test_a_program_keeps_the_weights_and_arguments_of_its_load(session):
    exports = []
    module, x, y = Scaled(lambda: exports.append(1)), torch.ones(2), torch.ones(1)
    program = session.load(module, {"scale": 10.0, "y": y, "x": x})
    module.weight.data.fill_(100)
    y.fill_(50)
    for inputs in {"x": 2 * x}, (2 * x,), (2 * x, torch.ones(1), 10.0):
        assert program.run(inputs).output.tolist() == [30, 30]
    assert len(exports) == 1
    assert program.run(torch.ones(3)).output.tolist() == [20, 20, 20]
    assert program.run({"scale": 2.0}).output.tolist() == [4, 4]


def test_an_object_among_the_arguments_is_read_at_each_launch(session):
    class Settings:
        k = 2.0

    settings, x = Settings(), torch.ones(1)
    program = session.load(Scaled(), {"x": x, "y": x, "settings": types.SimpleNamespace(k=5.0)})
    assert program.run({"settings": settings}).output == 4
    settings.k = 3.0
    assert program.run({"settings": settings}).output == 6
