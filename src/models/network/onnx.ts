/** The ONNX file format, as far as Crackle's networks use it. */
import { createRequire } from 'node:module';
import type { onnx as Onnx } from 'onnx-proto';
import { bytesOf } from '../../records/samples.ts';

export type Shape = readonly number[];

/** The length of an axis that is known only when the graph runs. Gradients need known lengths. */
export const ANY_SIZE = -1;

export type Attributes = Readonly<Record<string, number | readonly number[] | { float: number }>>;

export interface Node {
  readonly type: string;
  readonly inputs: readonly string[];
  readonly output: string;
  readonly attributes: Attributes;
}

export interface Initializer {
  readonly name: string;
  readonly shape: Shape;
  readonly values: Float32Array | BigInt64Array;
}

type Port = readonly [name: string, shape: Shape];

interface Parts {
  readonly nodes: readonly Node[];
  readonly initializers: readonly Initializer[];
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
}

const IR_VERSION = 8;
const OPSET_VERSION = 18;

export function encodeModel({ nodes, initializers, inputs, outputs }: Parts): Uint8Array {
  // Loaded here because only training writes ONNX, and monitoring should not wait for it to load.
  const { onnx }: { onnx: typeof Onnx } = createRequire(import.meta.url)('onnx-proto');
  const { FLOAT, INT64 } = onnx.TensorProto.DataType;
  const { AttributeType } = onnx.AttributeProto;

  const attribute = ([name, value]: [string, Attributes[string]]): Onnx.IAttributeProto => {
    if (typeof value === 'number') return { name, type: AttributeType.INT, i: value };
    if ('float' in value) return { name, type: AttributeType.FLOAT, f: value.float };
    return { name, type: AttributeType.INTS, ints: [...value] };
  };
  const port = ([name, shape]: Port): Onnx.IValueInfoProto => {
    const dim = shape.map((length) => (length === ANY_SIZE ? { dimParam: 'batch' } : { dimValue: length }));
    return { name, type: { tensorType: { elemType: FLOAT, shape: { dim } } } };
  };

  return onnx.ModelProto.encode({
    irVersion: IR_VERSION,
    opsetImport: [{ version: OPSET_VERSION }],
    producerName: 'crackle',
    graph: {
      name: 'network',
      node: nodes.map(({ type, inputs, output, attributes }) => ({
        opType: type,
        input: [...inputs],
        output: [output],
        attribute: Object.entries(attributes).map(attribute),
      })),
      initializer: initializers.map(({ name, shape, values }) => ({
        name,
        dims: [...shape],
        dataType: values instanceof Float32Array ? FLOAT : INT64,
        rawData: bytesOf(values),
      })),
      input: inputs.map(port),
      output: outputs.map(port),
    },
  }).finish();
}
