/** Words from the server, with what stands in backticks as code. */
export function Sentence({ text, class: name }: { text: string; class?: string }) {
  const parts = text.split("`");
  return (
    <p class={name}>{parts.map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</p>
  );
}
