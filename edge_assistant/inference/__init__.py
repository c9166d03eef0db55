"""One small class for each ONNX model. Nothing here knows about chats or storage."""
