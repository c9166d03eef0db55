"""What `models export NAME` runs."""

from pathlib import Path

from edge_assistant.export.encoder.export import Export
from edge_assistant.export.generator.export import export_generator
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.reader.train import STEPS, export_reader
from edge_assistant.export.summarizer.export import export_summarizer
from edge_assistant.export.summarizer.train import Recipe, train


def export_model(name: str, data: Path, output: Path, *, steps: int | None, base: Path | None, model: str) -> str:
    """Returns a line that says how close the result is to its original. Checkpoints go in `output`/work."""
    folder, work = output / name, output / "work" / name
    match name:
        case "summarizer":
            trained = train(Recipe(steps=steps or Recipe.steps, base=base), PublicData(data), work)
            return f"ONNX and torch differ by at most {export_summarizer(trained, folder):.4f}."
        case "reader":
            return f"ONNX and torch differ by at most {export_reader(folder, work, steps=steps or STEPS):.4f}."
        case "encoder" | "ranker":
            search = Export(PublicData(data), work.with_name("search"), steps)
            if name == "ranker":
                return f"ONNX and torch differ by at most {search.ranker(folder):.3f}."
            return f"The lowest cosine between ONNX and torch is {search.encoder(folder):.4f}."
        case _:
            return export_generator(model, PublicData(data), folder, work, steps=steps)
