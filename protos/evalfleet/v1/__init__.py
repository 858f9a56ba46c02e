"""The gRPC messages and stubs, generated from the .proto files beside them."""

from evalfleet._plain_run import PlainRun
from evalfleet.v1.results_pb2 import Run

# Protobuf makes the messages within an answer itself, so a subclass would never be used, and a
# wrapper would not be a message. So the generated class is given the properties.
for _name, _member in vars(PlainRun).items():
    if isinstance(_member, property):
        setattr(Run, _name, _member)
