// Labels sentences at random, then edits them. Returns the first results whose labels have moved.
async () => {
  const edits = await import("/static/tagger/edits.js");
  const LENGTH = 6;
  let seed = 1;
  const getRandomInt = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
  const getRandomRange = () => {
    const start = getRandomInt(LENGTH);
    return [start, start + 1 + getRandomInt(LENGTH - start)];
  };
  const getCharacterLabels = ({ tokens, entities }) =>
    tokens.map((token, index) => (edits.findEntityAt(entities, index)?.[2] ?? "-").repeat(token.length)).join("");
  const isValid = ({ tokens, pos, entities }) =>
    pos.length === tokens.length &&
    entities.every(([start, end], index) => start >= (entities[index - 1]?.[1] ?? 0) && start < end && end <= tokens.length);

  const failures = [];
  for (let iteration = 0; iteration < 3000; iteration++) {
    let sentence = { tokens: Array(LENGTH).fill("ab"), pos: Array(LENGTH).fill(""), entities: [] };
    const labels = Array(LENGTH).fill("--");
    for (let step = 0; step < 4; step++) {
      const [[start, end], type] = [getRandomRange(), ["P", "L", null][getRandomInt(3)]];
      sentence = edits.setLabel(sentence, start, end, type);
      labels.fill((type ?? "-").repeat(2), start, end);
    }
    const [start, end] = getRandomRange();
    const firstLabel = labels.slice(start, end).find((label) => label !== "--") ?? "--";
    for (const [result, expected] of [
      [sentence, labels],
      [edits.joinSentences(...edits.splitSentence(sentence, 1 + getRandomInt(LENGTH - 1))), labels],
      [edits.replaceTokens(sentence, start, start + 1, ["a", "b"]), labels],
      [edits.replaceTokens(sentence, start, start + 1, []), labels.toSpliced(start, 1)],
      [edits.replaceTokens(sentence, start, end, ["ab"]), labels.toSpliced(start, end - start, firstLabel)],
    ]) {
      if (!isValid(result) || getCharacterLabels(result) !== expected.join("")) failures.push([sentence, result]);
    }
  }
  return failures.slice(0, 3);
}
