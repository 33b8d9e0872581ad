"""Small descriptions of services, in each format."""

import json

XSD = 'xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:t="urn:t" xmlns:sawsdl="http://www.w3.org/ns/sawsdl"'


def openapi(title, operations, *, about="", version="1.0", server="https://api.example.org/v1"):
    """`operations` maps a path to its summary, its inputs and its outputs."""

    def get(summary, inputs, outputs):
        schema = outputs if isinstance(outputs, dict) else {"properties": {n: {"type": "number"} for n in outputs}}
        return {
            "summary": summary,
            "parameters": [{"name": name, "in": "query", "schema": {"type": "string"}} for name in inputs],
            "responses": {"200": {"content": {"application/json": {"schema": schema}}}},
        }

    return {
        "openapi": "3.0.3",
        "info": {"title": title, "version": version, "description": about},
        "servers": [{"url": server}],
        "paths": {path: {"get": get(*stated)} for path, stated in operations.items()},
    }


def geocoder(title="Geocoder", outputs=("latitude", "longitude"), **more):
    return openapi(title, {"/geocode": ("Geocode a postcode", ["postcode"], outputs)}, **more)


def as_json(value):
    return json.dumps(value, indent=1)


def elements(name, fields):
    members = "".join(f'<xs:element name="{field}" type="xs:string"/>' for field in fields)
    return (
        f'<xs:element name="{name}"><xs:complexType><xs:sequence>{members}</xs:sequence></xs:complexType></xs:element>'
    )


def schema(content):
    return f'<xs:schema {XSD} targetNamespace="urn:t">{content}</xs:schema>'


def imports(location):
    return f'<xs:import namespace="urn:t" schemaLocation="{location}"/>'


def wsdl(name, operation="Geocode", inputs=("postcode",), outputs=("latitude",), *, types=None, at="http://a.org/soap"):
    types = types or elements(operation, inputs) + elements(f"{operation}Response", outputs)
    return f"""<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" {XSD} targetNamespace="urn:t"
        xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"><types>{schema(types)}</types>
      <message name="In"><part name="parameters" element="t:{operation}"/></message>
      <message name="Out"><part name="parameters" element="t:{operation}Response"/></message>
      <portType name="Port"><operation name="{operation}"><input message="t:In"/><output message="t:Out"/></operation>
      </portType>
      <service name="{name}"><port name="P" binding="t:B"><soap:address location="{at}"/></port></service>
    </definitions>"""


def wsdl2(name):
    return f"""<?xml version="1.0"?><description xmlns="http://www.w3.org/ns/wsdl" {XSD} targetNamespace="urn:t">
      <documentation>Geocoding of streets.</documentation>
      <types>{schema(elements("locate", ["street", "town"]))}
        {schema('<xs:element name="point" type="xs:string" sawsdl:modelReference="urn:g#Point urn:g#Place"/>')}</types>
      <interface name="I"><operation name="locate" sawsdl:modelReference="urn:geo#Geocoding">
        <input element="t:locate"/><output element="t:point"/></operation></interface>
      <service name="{name}" interface="t:I"><endpoint name="E" address="http://b.org/locate"/></service>
    </description>"""


def names(parameters):
    return [parameter.name for parameter in parameters]
