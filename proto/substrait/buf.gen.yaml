version: v2
clean: true
inputs:
  - directory: proto/substrait
plugins:
  - local: protoc-gen-es
    out: src/substrait/generated
    opt: [target=ts, import_extension=js, json_types=true]
