// Any report that has no view of its own.
import { sentence } from "../format";
import { ColumnMenu, ReportGrid, useReport } from "../parts/ReportGrid";
import { Choice, Search, Toolbar } from "../parts/small";
import { go, usePlace } from "../place";
import type { Report as ReportType } from "../protocol";
import { groupings, type ViewProps } from "./common";

const TITLES: Record<string, string> = { openmp: "OpenMP", "hw-events": "Hardware events" };

export const reportTitle = (name: string) => TITLES[name] ?? sentence(name.replaceAll("-", " "));

export function Report({ summary, report }: ViewProps & { report: ReportType }) {
  const group = usePlace().get("group");
  const reply = useReport({ report: report.name, keys: group ? [group] : [] });
  const title = reportTitle(report.name);
  return (
    <>
      <Toolbar title={title}>
        {report.canGroup && (
          <Choice
            label="Group by"
            value={group}
            choices={[["", "Usual"], ...groupings(summary, report.name)]}
            onChoose={(key) => go({ group: key })}
          />
        )}
        <span class="aside cut grow">{report.description}</span>
        <Search label="Find a row" />
        <ColumnMenu reply={reply} />
      </Toolbar>
      <ReportGrid label={title} reply={reply} />
      {reply.answer && reply.answer.notes.length > 0 && (
        <p class="notes">{reply.answer.notes.join("\n")}</p>
      )}
    </>
  );
}
