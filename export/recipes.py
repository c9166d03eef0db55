"""What `models export NAME` runs."""

from pathlib import Path

from edge_assistant.export.encoder.export import export_encoder
from edge_assistant.export.encoder.ranker import export_ranker
from edge_assistant.export.generator.calibrate import calibrate
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.reader.train import STEPS, export_reader
from edge_assistant.export.summarizer.export import export_summarizer
from edge_assistant.export.summarizer.train import Recipe, train


def export_model(name: str, data: Path, output: Path, *, steps: int | None, model: str) -> str:
    """Returns a line that says how close the result is to its original. Checkpoints go in `output`/work."""
    folder, work = output / name, output / "work" / name
    match name:
        case "summarizer":
            trained = train(Recipe(steps=steps or Recipe.steps), PublicData(data), work)
            return f"ONNX and torch differ by at most {export_summarizer(trained, folder):.4f}."
        case "reader":
            return f"ONNX and torch differ by at most {export_reader(folder, work, steps=steps or STEPS):.4f}."
        case "encoder":
            return f"The lowest cosine with the original is {export_encoder(folder, work):.4f}."
        case "ranker":
            return f"Scores differ from the original's by at most {export_ranker(folder, work):.3f}."
        case _:
            return f"Wrote {calibrate(model, PublicData(data), folder, chats=steps or 24).name}."
