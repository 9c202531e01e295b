// Changes to a draft, as pure functions.
//
// A sentence is {tokens, pos, entities}. An entity is [start, end, type], in tokens, and an empty
// POS tag is automatic. Nothing is mutated, and an unchanged object keeps its identity:
// undo, saving and rendering all rely on that.

const overlaps = (start, end) => (entity) => entity[0] < end && start < entity[1];
const normaliseEntities = (entities) => entities.filter(([start, end]) => start < end).sort((a, b) => a[0] - b[0]);
const shiftEntities = (entities, offset) => entities.map(([start, end, type]) => [start + offset, end + offset, type]);

export const findEntityAt = (entities, index) => entities.find(overlaps(index, index + 1));
export const isUnlabelled = (sentence, start, end) => !sentence.entities.some(overlaps(start, end));

/** Label the tokens from `start` up to `end` as `type`, or unlabel them if it is null. Other tokens are unchanged. */
export function setLabel(sentence, start, end, type) {
  const remaining = sentence.entities.flatMap(([from, to, oldType]) => [
    [from, Math.min(to, start), oldType],
    [Math.max(from, end), to, oldType],
  ]);
  return { ...sentence, entities: normaliseEntities(type === null ? remaining : [...remaining, [start, end, type]]) };
}

/** Label the range as `type`, or unlabel it if it has that type, so that a second click undoes the first. */
export function toggleLabel(sentence, start, end, type) {
  const [, to, oldType] = findEntityAt(sentence.entities, start) ?? [];
  return setLabel(sentence, start, end, oldType === type && to >= end ? null : type);
}

export function eraseLabels(sentence, start, end) {
  if (isUnlabelled(sentence, start, end)) return sentence;
  return { ...sentence, entities: sentence.entities.filter((entity) => !overlaps(start, end)(entity)) };
}

/** Label each unlabelled occurrence of `phrase` as `type`, or unlabel every occurrence if `type` is null. */
export function labelPhrase(sentence, phrase, type) {
  for (let start = 0, end = phrase.length; end <= sentence.tokens.length; start++, end++) {
    const isMatch = phrase.every((token, offset) => sentence.tokens[start + offset] === token);
    if (isMatch && isUnlabelled(sentence, start, end) === (type !== null)) sentence = setLabel(sentence, start, end, type);
  }
  return sentence;
}

/** Merge adjacent entities of one of `bareTypes`, as publishing will: a bare label such as TITLE marks no boundary. */
export function mergeAdjacentEntities(sentence, bareTypes) {
  const entities = [];
  for (const entity of sentence.entities) {
    const [start, end, type] = entity;
    const last = entities.at(-1);
    const isContinuation = last?.[1] === start && last[2] === type && bareTypes.has(type);
    entities.push(isContinuation ? [entities.pop()[0], end, type] : entity);
  }
  return entities.length === sentence.entities.length ? sentence : { ...sentence, entities };
}

/** Replace the range from `start` up to `end` with `tokens`, which inherit its first label. */
export function replaceTokens(sentence, start, end, tokens) {
  const lengthChange = tokens.length - (end - start);
  let previousEnd = 0;
  const entities = sentence.entities.map(([from, to, type]) => {
    from = Math.max(previousEnd, from >= end ? from + lengthChange : Math.min(from, start));
    previousEnd = to <= start ? to : Math.max(to, end) + lengthChange;
    return [from, previousEnd, type];
  });
  return {
    tokens: sentence.tokens.toSpliced(start, end - start, ...tokens),
    pos: sentence.pos.toSpliced(start, end - start, ...tokens.map(() => "")),
    entities: normaliseEntities(entities),
  };
}

export const setPos = (sentence, index, tag) => ({ ...sentence, pos: sentence.pos.with(index, tag) });

export function splitSentence({ tokens, pos, entities }, index) {
  const sliceSentence = (start, end) => ({
    tokens: tokens.slice(start, end),
    pos: pos.slice(start, end),
    entities: shiftEntities(normaliseEntities(entities.map(([from, to, type]) => [Math.max(from, start), Math.min(to, end), type])), -start),
  });
  return [sliceSentence(0, index), sliceSentence(index, tokens.length)];
}

export const joinSentences = (first, second) => ({
  tokens: [...first.tokens, ...second.tokens],
  pos: [...first.pos, ...second.pos],
  entities: [...first.entities, ...shiftEntities(second.entities, first.tokens.length)],
});
