"""What `models export NAME` runs. Each recipe is imported only when asked for, since their libraries load slowly."""

from pathlib import Path

from edge_assistant.errors import InputError
from edge_assistant.export.public_data import PublicData


def export_model(name: str, data: Path, output: Path, *, steps: int | None, base: Path | None, model: str) -> str:
    """Returns a line that says how close the result is to its original. Checkpoints go in `output`/work."""
    if base and name not in ("summarizer", "reader", "router"):
        raise InputError("--base is for the summarizer, the reader and the router.")
    public, folder, work = PublicData(data), output / name, output / "work" / name
    match name:
        case "summarizer":
            from edge_assistant.export.summarizer.export import export_summarizer
            from edge_assistant.export.summarizer.train import Recipe, train

            difference = export_summarizer(train(Recipe(steps=steps or Recipe.steps, base=base), public, work), folder)
        case "reader":
            from edge_assistant.export.reader.train import export_reader

            difference = export_reader(public, folder, work, steps=steps, base=base)
        case "router":
            from edge_assistant.export.router.train import export_router

            difference = export_router(public, folder, work, steps=steps, base=base)
        case "encoder" | "ranker":
            from edge_assistant.export.encoder.export import Export

            search = Export(public, work.with_name("search"), steps)
            if name == "encoder":
                return f"The lowest cosine between ONNX and torch is {search.encoder(folder):.4f}."
            difference = search.ranker(folder)
        case _:
            from edge_assistant.export.generator.export import export_generator

            return export_generator(model, public, folder, work, steps=steps)
    return f"ONNX and torch differ by {difference:.4f}."
