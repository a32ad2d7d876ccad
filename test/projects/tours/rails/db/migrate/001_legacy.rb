class Legacy < ActiveRecord::Migration[4.2]
  def self.up
    create_table "people", :force => true do |t|
      t.column "name", :string, :limit => 40, :null => false
      t.references :team
      t.timestamps
    end
    create_table :people_teams, :id => false do |t|
      t.integer :person_id, :team_id, :limit => 8
    end
  end
end
