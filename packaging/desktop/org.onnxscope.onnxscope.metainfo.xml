<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.onnxscope.onnxscope</id>
  <name>onnxscope</name>
  <summary>@PROJECT_DESCRIPTION@</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-or-later</project_license>
  <developer_name>The onnxscope developers</developer_name>
  <description>
    <p>Open an ONNX model, see it fail in place, read why, apply the repair and export a model that works.</p>
    <ul>
      <li>The graph with a symbolic shape on every edge</li>
      <li>Running and stepping on ONNX Runtime, OpenVINO or built-in kernels</li>
      <li>Diagnoses that name the cause, with repairs that are proven before export</li>
    </ul>
  </description>
  <launchable type="desktop-id">onnxscope.desktop</launchable>
  <provides>
    <binary>onnxscope</binary>
    <mediatype>application/x-onnx</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
