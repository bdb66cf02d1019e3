// A promptfoo assertion, written by `judgefit export`. It sends the request that judge.json
// describes, and passes a test only on a readable verdict that is on the passing side.
//
//   assert:
//     - type: javascript
//       value: file://judge.mjs
//       config: {vars: {input: question}}   # optional: your names for the judge's variables
//
// The judge's `output` is the answer under test. Its other variables are the test's.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const judge = JSON.parse(readFileSync(new URL('judge.json', import.meta.url), 'utf8'));
const { endpoint } = judge;
const ANTHROPIC_VERSION = '2026-10-21';
const TRANSPORT_TRIES = 4;
const TIMEOUT_MS = 600_000;
// For a server that cannot enforce a schema.
const SCHEMA_IN_WORDS = `\n\nReply with one JSON object, and nothing else, that follows this JSON Schema:\n${JSON.stringify(judge.schema)}`;
const system = judge.system + (endpoint.schema_in_words ? SCHEMA_IN_WORDS : '');
const ifEnforced = (format) => (endpoint.schema_in_words ? undefined : format);

function userMessage(output, context) {
  const names = new Map(Object.entries(context.config?.vars ?? {}));
  const vars = new Map(Object.entries(context.vars ?? {}));
  let empty = true;
  const parts = judge.user.map(({ text, variable, max_chars: limit }) => {
    if (variable === undefined) return text;
    const name = names.get(variable) ?? variable;
    const value = variable === 'output' && !names.has(variable) ? output : vars.get(name);
    if (value === undefined) throw new Error(`the test has no variable ${JSON.stringify(name)}`);
    const filled = typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value);
    empty &&= filled.trim() === '';
    const chars = limit ? [...filled] : [];
    if (!(chars.length > limit)) return filled;
    return `${chars.slice(0, limit).join('')}[… ${chars.length - limit} more characters clipped]`;
  });
  if (empty) throw new Error('every variable is empty');
  return parts.join('');
}

function converseBody(user) {
  const inferenceConfig = { maxTokens: endpoint.max_tokens, temperature: judge.temperature ?? undefined };
  const jsonSchema = { name: judge.schema_name, schema: JSON.stringify(judge.schema) };
  return {
    system: [{ text: system }],
    messages: [{ role: 'user', content: [{ text: user }] }],
    inferenceConfig,
    outputConfig: ifEnforced({ textFormat: { type: 'json_schema', structure: { jsonSchema } } }),
  };
}

function requestBody(user) {
  if (endpoint.api === 'bedrock') return converseBody(user);
  const body = endpoint.api === 'anthropic-vertex' ? { anthropic_version: ANTHROPIC_VERSION } : { model: endpoint.model };
  if (judge.temperature !== null) body.temperature = judge.temperature;
  if (endpoint.api.startsWith('anthropic')) {
    body.max_tokens = endpoint.max_tokens;
    body.system = [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }];
    body.messages = [{ role: 'user', content: [{ type: 'text', text: user }] }];
    body.output_config = ifEnforced({ format: { type: 'json_schema', schema: judge.schema } });
  } else {
    body.messages = [{ role: 'system', content: system }, { role: 'user', content: user }];
    const wrapped = { name: judge.schema_name, strict: endpoint.strict, schema: judge.schema };
    body.response_format = ifEnforced({ type: 'json_schema', json_schema: wrapped });
  }
  return body;
}

// Errors give the status alone, since a response or a header error may quote the key.
async function post(body) {
  const headers = { 'content-type': 'application/json' };
  const key = process.env[endpoint.key_variable]?.trim();
  if (key) headers.authorization = `Bearer ${key}`;
  if (endpoint.api === 'anthropic') headers['anthropic-version'] = ANTHROPIC_VERSION;
  for (let tries = 1; ; tries++) {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const options = { method: 'POST', headers, body: JSON.stringify(body), signal, redirect: 'manual' };
    const response = await fetch(endpoint.url, options).catch(() => null);
    if (response?.ok) return response.json();
    await response?.body?.cancel();
    const transient = !response || [408, 429].includes(response.status) || response.status >= 500;
    if (!transient || tries === TRANSPORT_TRIES) {
      const outcome = response ? `answered HTTP ${response.status}` : 'could not be reached';
      const hint = [401, 403].includes(response?.status) ? `; check ${endpoint.key_variable}` : '';
      throw new Error(`${endpoint.url} ${outcome}${hint}`);
    }
    await sleep(1000 * Math.min(Number(response?.headers.get('retry-after')) || 2 ** (tries - 1), 60));
  }
}

// A refusal or a reply that was cut off has no text worth reading.
function replyText(response) {
  if (endpoint.api === 'bedrock') {
    if (!['end_turn', 'stop_sequence'].includes(response.stopReason)) return '';
    return response.output.message.content.map((block) => block.text ?? '').join('');
  }
  if (endpoint.api.startsWith('anthropic')) {
    if (!['end_turn', 'stop_sequence'].includes(response.stop_reason)) return '';
    return response.content.map((block) => (block.type === 'text' ? block.text : '')).join('');
  }
  const choice = response.choices?.[0];
  const spoilt = ['length', 'content_filter', 'error'].includes(choice?.finish_reason);
  const { content, refusal, reasoning_content: filedAsThinking, reasoning } = choice?.message ?? {};
  if (spoilt || refusal) return '';
  const text = Array.isArray(content) ? content.map((part) => (part.type === 'text' ? part.text : '')).join('') : content;
  return text || filedAsThinking || reasoning || '';
}

function isAnswer({ type, options, scale }, value) {
  if (type === 'boolean') return typeof value === 'boolean';
  if (type === 'categorical') return options.includes(value);
  if (type === 'multi_select') return Array.isArray(value) && value.every((v) => options.includes(v));
  return Number.isFinite(value) && (!scale || (value >= scale.min && value <= scale.max));
}

function readVerdict(text) {
  try {
    const reply = JSON.parse(text.trim().replace(/^```(?:json)?([^]*)```$/, '$1'));
    return judge.labels.every((label) => isAnswer(label, reply[label.key])) ? reply : null;
  } catch {
    return null;
  }
}

function passes({ values, min = -Infinity, max = Infinity }, value) {
  return values ? [value].flat().every((v) => values.includes(v)) : value >= min && value <= max;
}

async function grade(output, context) {
  const sided = judge.labels.filter((label) => label.passing);
  if (sided.length === 0) throw new Error('judge.json has no passing side; export it with --pass-when');
  const body = requestBody(userMessage(output, context));
  const ask = async () => readVerdict(replyText(await post(body)));
  const reply = (await ask()) ?? (await ask());
  if (!reply) throw new Error('the reply was refused, cut off or unreadable, twice');

  const pass = sided.every((label) => passes(label.passing, reply[label.key]));
  const labels = Object.fromEntries(judge.labels.map((label) => [label.name, reply[label.key]]));
  const reason = `${JSON.stringify(labels)} ${reply[judge.reason_key] ?? ''}`.trim();
  const stated = /confidence:\s*(\d+)\W*$/i.exec(reason);
  const confidence = reply.confidence ?? (stated && Number(stated[1]));
  return { pass, score: pass ? 1 : 0, reason, metadata: { labels, confidence } };
}

// An error is thrown and not returned as a failure, which `not-javascript` would turn into a pass.
export default async function assertion(output, context) {
  try {
    return await grade(output, context);
  } catch (error) {
    throw new Error(`The judge gave no verdict: ${error.message}`);
  }
}
