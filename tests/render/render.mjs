// Reads a JSON list of Mermaid texts, and writes for each its SVG or the parser's complaint.
import { json } from "node:stream/consumers";
import mermaid from "mermaid";

const outcomes = [];
for (const text of await json(process.stdin)) {
  try {
    const { warnings } = await mermaid.parse(text);
    const { svg } = await mermaid.render("diagram", text);
    outcomes.push({ warnings, svg });
  } catch (error) {
    outcomes.push({ error: error.message });
  }
}
console.log(JSON.stringify(outcomes));
