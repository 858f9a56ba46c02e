"""One module for each way of naming a span's attributes.

Each has `kind_of`, which says what a span is if the convention knows, `read_call` for the model
and its token counts, `read_messages` and `read_tool`.
"""
